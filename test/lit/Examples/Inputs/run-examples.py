"""Compiles each whole C++ program of some pages, and checks what it says that it prints."""

import re
import subprocess
import sys
from pathlib import Path

compiler, source, build, *pages = sys.argv[1:]
for page in pages:
    blocks = re.findall(r"```cpp\n(.*?)```", Path(page).read_text(), re.DOTALL)
    programs = [block for block in blocks if "int main()" in block]
    assert programs, page
    for program in programs:
        flags = ["-std=c++20", "-Wall", "-Wextra", "-Werror", f"-I{source}/include", f"-I{build}"]
        link = [f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-ltfkiln", "-o", "example"]
        subprocess.run(
            [compiler, *flags, "-xc++", "-", *link], input=program, text=True, check=True
        )
        printed = subprocess.check_output("./example", text=True).splitlines()
        assert printed == re.findall(r"// Prints (.*)", program), printed
