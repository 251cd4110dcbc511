# test/lit/Examples runs them.

add_library(DigitClassifier OBJECT DigitClassifier.cpp)
target_link_libraries(DigitClassifier PUBLIC KilnApi)

add_executable(variables-example variables_tour.cpp)
target_link_libraries(variables-example PRIVATE KilnApi)

add_executable(digits-example train_digits.cpp)
add_executable(workers-example synchronous_workers.cpp)
add_executable(mpi-example mpi_digits.cpp)
add_executable(fine-tune-example fine_tune.cpp)
foreach(example digits-example fine-tune-example workers-example mpi-example)
  target_link_libraries(${example} PRIVATE DigitClassifier)
endforeach()
