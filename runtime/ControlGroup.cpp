#include "runtime/ControlGroup.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>
#include <vector>

namespace kiln::runtime {
namespace {

bool isListed(const std::string &item, const std::string &commaSeparated) {
  return ("," + commaSeparated + ",").find("," + item + ",") !=
         std::string::npos;
}

/// The table of mounts writes a space as \040, and so on.
std::string unescape(std::string path) {
  for (size_t at = 0; (at = path.find('\\', at)) < path.size(); ++at)
    if (unsigned char code = 0;
        at + 4 <= path.size() &&
        std::from_chars(&path[at + 1], &path[at + 4], code, 8).ptr ==
            &path[at + 4])
      path.replace(at, 4, 1, static_cast<char>(code));
  return path;
}

/// The process's group in the hierarchy that has `controller`. That of version
/// 2 is listed with none.
std::optional<std::string> groupIn(const std::string &root,
                                   const std::string &controller) {
  std::ifstream list(root + "/proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(list, id, ':') && std::getline(list, controllers, ':') &&
       std::getline(list, group);)
    if (isListed(controller, controllers))
      return group;
  return std::nullopt;
}

/// The folders of that group and of those above it. A mount may show only a
/// part of the hierarchy, as a container's does.
std::vector<std::string> foldersOf(const std::string &root,
                                   const std::string &controller) {
  std::vector<std::string> folders;
  std::optional<std::string> group = groupIn(root, controller);
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; group && std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string other, top, point, type, options;
    fields >> other >> other >> other >> top >> point;
    while (fields >> other && other != "-") {
    }
    fields >> type >> other >> options;
    if (controller.empty() ? type != "cgroup2"
                           : type != "cgroup" || !isListed(controller, options))
      continue;
    top = top == "/" ? "" : unescape(top);
    std::string path = *group + "/";
    if (!path.starts_with(top + "/") || path.find("/../") != std::string::npos)
      continue;
    for (path.erase(0, top.size()); !path.empty();) {
      path.erase(path.rfind('/'));
      folders.push_back(root + unescape(point) + path);
    }
  }
  return folders;
}

/// The next number, or zero for "max", for -1 and for a missing file.
int64_t amountIn(std::istream &&file) {
  int64_t amount = 0;
  return file >> amount ? std::max<int64_t>(amount, 0) : 0;
}

/// Version 1 tells the least limit of all the groups above, even hidden ones.
int64_t inheritedMemoryLimit(const std::string &folder) {
  std::ifstream figures(folder + "/memory.stat");
  for (std::string word; figures >> word;)
    if (word == "hierarchical_memory_limit")
      return amountIn(std::move(figures));
  return 0;
}

void lower(std::optional<int64_t> &limit, int64_t amount) {
  if (amount > 0)
    limit = std::min(limit.value_or(amount), amount);
}

int64_t wholeCpus(int64_t quota, int64_t period) {
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

} // namespace

const ControlGroup &ControlGroup::current() {
  static const ControlGroup own = read("");
  return own;
}

ControlGroup ControlGroup::read(const std::string &root) {
  using File = std::ifstream;
  ControlGroup limits;
  for (const std::string &folder : foldersOf(root, "")) {
    if (int64_t quota = 0, period = 0;
        File(folder + "/cpu.max") >> quota >> period)
      lower(limits.cpus, wholeCpus(quota, period));
    lower(limits.memoryBytes, amountIn(File(folder + "/memory.max")));
  }
  for (const std::string &folder : foldersOf(root, "cpu"))
    lower(limits.cpus,
          wholeCpus(amountIn(File(folder + "/cpu.cfs_quota_us")),
                    amountIn(File(folder + "/cpu.cfs_period_us"))));
  for (const std::string &folder : foldersOf(root, "memory")) {
    lower(limits.memoryBytes,
          amountIn(File(folder + "/memory.limit_in_bytes")));
    lower(limits.memoryBytes, inheritedMemoryLimit(folder));
  }
  return limits;
}

} // namespace kiln::runtime
