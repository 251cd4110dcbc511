#include <kiln/Eager.h>

#include <iostream>

int main() {
  kiln::EagerSession session = kiln::EagerSession::create();
  kiln::Ops ops(session);
  kiln::Variable x(ops.constant<float>({3}, {1, 2, 3}));
  kiln::GradientTape tape;
  kiln::Output square = x * x;
  std::cout << *tape.gradient(square, {x})[0] << '\n';
}
