#include <stdio.h>
#include <tensorflow/c/c_api.h>

int main(void) { puts(TF_Version()); }
