// NAME=@FILE moves a string's bytes whole, with the zeros that .npy would cut.

// RUN: rm -rf %t && mkdir %t && cd %t && printf 'ab\0\0' > a && printf '\0' > b
// DEFINE: %{says} = 2>&1 | FileCheck %s --check-prefix
// RUN: tf-run %s --input x=@a --output same=@copy --output length --save y.npz %{says}=ONE
// RUN: cmp a copy
// ONE: length: int32 [1] = [4]
// RUN: tf-run %s --input x=@a --input x=@b --output length %{says}=TWO
// TWO: length: int32 [2] = [4, 1]

// RUN: tf-compile %s -o built
// RUN: tf-exec built --input x=@b --output same=@copy && cmp b copy
// RUN: tf-exec built --input x=@a --input x=@b %{says}=TWO

// A refusal writes nothing.
// RUN: not tf-run %s --input x=@a --output same --output same=@no --save no.npz %{says}=CUT
// CUT: error: no.npz: array 'same': a string ends in a zero byte
// RUN: not tf-run %s --input x=@a --output same=@no --output length=@no.npz %{says}=NUMBER
// NUMBER: error: output 'length' is int32[1], but =@FILE writes one string
// RUN: not tf-run %s --input x=@a --input x=@b --output same=@no %{says}=MANY
// MANY: error: output 'same' is string[2]
// RUN: not tf-run %s --input x=@a --output same=@no --save ./no %{says}=SAME
// SAME: name one file
// RUN: not tf-run %s --input x=@absent %{says}=ABSENT
// ABSENT: error: input 'x': absent: cannot read
// RUN: not test -e no && not test -e no.npz

func.func @main(%x: tensor<?x!tf.string> {tf.name = "x"})
    -> (tensor<?x!tf.string> {tf.name = "same"}, tensor<?xi32> {tf.name = "length"}) {
  %length = "tf.StringLength"(%x) : (tensor<?x!tf.string>) -> tensor<?xi32>
  return %x, %length : tensor<?x!tf.string>, tensor<?xi32>
}
