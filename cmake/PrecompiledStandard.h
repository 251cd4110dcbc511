// The standard headers that are slow to parse, for code that links no LLVM.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <complex>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <shared_mutex>
#include <span>
#include <unordered_map>
#include <variant>
#include <vector>
