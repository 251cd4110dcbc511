#include "tools/tf-run/Profile.h"

#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/Unicode.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <cinttypes>
#include <cstdio>
#include <map>

namespace kiln::tools {
namespace {

struct Row {
  const KernelLaunch *first;
  int64_t launches = 0;
  Milliseconds time{};
  double flops = 0, bytes = 0;
  /// Its blocks, occupancy and limit are those of the longest launch.
  GpuEstimate estimate;
  Milliseconds longest{-1};

  void add(const KernelLaunch &launch) {
    ++launches;
    time += launch.estimate ? launch.estimate->duration : launch.duration;
    flops += launch.flops;
    bytes += launch.bytes;
    if (!launch.estimate)
      return;
    estimate.sectors += launch.estimate->sectors;
    estimate.bankConflicts += launch.estimate->bankConflicts;
    estimate.matrixInstructions += launch.estimate->matrixInstructions;
    if (launch.estimate->duration > longest) {
      longest = launch.estimate->duration;
      estimate.blocks = launch.estimate->blocks;
      estimate.occupancy = launch.estimate->occupancy;
      estimate.limit = launch.estimate->limit;
    }
  }
  void printCounts() const {
    constexpr std::array kLimits{"-",      "launch", "latency", "issue",
                                 "matrix", "shared", "memory"};
    std::printf("%7" PRId64 " %6.0f %9" PRId64 " %9" PRId64 " %9" PRId64
                "  %-7s  ",
                estimate.blocks, 100 * estimate.occupancy, estimate.sectors,
                estimate.bankConflicts, estimate.matrixInstructions,
                kLimits[static_cast<size_t>(estimate.limit)]);
  }
  /// Prints the columns that hold numbers.
  void print(Milliseconds total) const {
    double nanoseconds = std::max(time.count() * 1e6, 1.0);
    std::printf("%10.4f %6.1f %8" PRId64 " %8.1f %7.1f  ", time.count(),
                total.count() > 0 ? 100 * (time / total) : 0, launches,
                flops / nanoseconds, bytes / nanoseconds);
  }
};

std::vector<Row> summarize(std::span<const KernelLaunch> launches) {
  std::vector<Row> rows;
  std::map<std::pair<std::string, std::vector<std::string>>, size_t> numbers;
  for (const KernelLaunch &launch : launches) {
    auto [found, isNew] =
        numbers.try_emplace({launch.kernel, launch.nodes}, rows.size());
    Row &row = isNew ? rows.emplace_back(Row{&launch}) : rows[found->second];
    row.add(launch);
  }
  std::ranges::sort(rows, std::greater(), &Row::time);
  return rows;
}

/// The first nodes and the last. The trace has them all.
std::string abridgeNodes(const std::vector<std::string> &nodes) {
  constexpr size_t kMaxShown = 3;
  if (nodes.size() <= kMaxShown)
    return llvm::join(nodes, ", ");
  return llvm::join(llvm::ArrayRef(nodes).take_front(kMaxShown - 1), ", ") +
         ", ..., " + nodes.back();
}

llvm::json::Value toEvent(const KernelLaunch &launch) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  llvm::json::Array nodes;
  for (const std::string &node : launch.nodes)
    nodes.push_back(llvm::json::fixUTF8(node));
  llvm::json::Object details{{"nodes", std::move(nodes)},
                             {"flops", launch.flops},
                             {"bytes", launch.bytes}};
  if (launch.estimate)
    details["estimated_us"] = Microseconds(launch.estimate->duration).count();
  return llvm::json::Object{{"name", llvm::json::fixUTF8(launch.kernel)},
                            {"ph", "X"},
                            {"pid", 0},
                            {"tid", 0},
                            {"ts", Microseconds(launch.start).count()},
                            {"dur", Microseconds(launch.duration).count()},
                            {"args", std::move(details)}};
}

} // namespace

void printProfile(std::span<const KernelLaunch> all) {
  // Estimates and measurements do not share a table.
  std::vector<KernelLaunch> launches(all.begin(), all.end());
  bool isEstimate = std::ranges::any_of(
      all, [](const KernelLaunch &launch) { return !!launch.estimate; });
  if (isEstimate) {
    std::erase_if(launches,
                  [](const KernelLaunch &launch) { return !launch.estimate; });
    std::puts("These times are estimates for an H100, from the simulator's "
              "counts. They leave out the CPU's work.");
  }
  Row total{};
  int width = 6;
  for (const KernelLaunch &launch : launches) {
    total.add(launch);
    width = std::max<int>(width, launch.kernel.size());
  }
  std::printf("%10s %6s %8s %8s %7s  ", isEstimate ? "est. ms" : "ms", "%",
              "launches", "GFLOP/s", "GB/s");
  if (isEstimate)
    std::printf("%7s %6s %9s %9s %9s  %-7s  ", "blocks", "occ. %", "sectors",
                "conflicts", "mma", "limit");
  std::printf("%-*s  %s\n", width, "kernel", "nodes");
  for (const Row &row : summarize(launches)) {
    row.print(total.time);
    if (isEstimate)
      row.printCounts();
    std::printf("%-*s  %s\n", width,
                formats::printable(row.first->kernel).c_str(),
                formats::printable(abridgeNodes(row.first->nodes)).c_str());
  }
  total.print(total.time);
  std::puts(isEstimate ? "total, estimated" : "total");
}

void writeChromeTrace(const std::string &path,
                      std::span<const KernelLaunch> launches) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream);
  json.object([&] {
    json.attributeArray("traceEvents", [&] {
      for (const KernelLaunch &launch : launches)
        json.value(toEvent(launch));
    });
  });
  formats::AtomicFile file(path);
  file.write(text + "\n");
  file.commit();
}

} // namespace kiln::tools
