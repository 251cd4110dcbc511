// The value of an --input flag, and its conversion to each dtype.

#include "kiln/Error.h"
#include "kiln/TensorFiles.h"
#include "test/fuzz/Fuzz.h"

namespace kiln::fuzzing {

void fuzz(std::string_view input) {
  Tensor tensor = parseTensor(input);
  abridge(tensor);
  for (DType dtype : {DType::Float16, DType::BFloat16, DType::Float32,
                      DType::Int8, DType::UInt16, DType::Int32, DType::UInt64,
                      DType::Complex64, DType::Bool, DType::String}) {
    try {
      Tensor converted = convertInput(tensor, dtype);
      expect(converted.dtype() == dtype && converted.shape() == tensor.shape(),
             "a conversion keeps the shape");
      abridge(converted);
    } catch (const Error &error) {
      expect(error.code() == Code::InvalidArgument, "the input is blamed");
    }
  }
}

} // namespace kiln::fuzzing
