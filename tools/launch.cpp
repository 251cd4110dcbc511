#include "tools/Main.h"

int main(int argc, char **argv) { return kiln::tools::KILN_MAIN(argc, argv); }
