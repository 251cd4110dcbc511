#include "lib/Api/Session/Profile.h"

#include "lib/Execution/Devices.h"
#include "runtime/Gpu/Trial.h"
#include "runtime/Program.h"

namespace kiln::session {
namespace {

const char *nameOf(sim::Event::Kind kind) {
  constexpr std::array kNames{"(kernel)", "(upload)", "(download)",
                              "(copy)",   "(graph)",  "(wait)"};
  return kNames[kind];
}

/// With the verdict of its trial, if it has had one.
std::string nameOf(const runtime::LaunchSite &site) {
  constexpr std::array kVerdicts{" (plain)", " (tuned)", " (cuBLAS)",
                                 " (refuted)"};
  std::optional<runtime::Contender> verdict =
      site.gpuKernel && site.gpuKernel->trial ? site.gpuKernel->trial->verdict()
                                              : std::nullopt;
  return site.kernelName +
         (verdict ? kVerdicts[static_cast<size_t>(*verdict)] : "");
}

} // namespace

std::vector<Tensor> runProfiled(const std::function<std::vector<Tensor>()> &run,
                                runtime::RunContext &context,
                                const runtime::Gpu *gpu,
                                std::vector<KernelLaunch> &profile) {
  std::vector<runtime::LaunchRecord> records;
  context.launches = &records;
  runtime::Clock::time_point origin = runtime::Clock::now();
  std::vector<Tensor> results;
  std::vector<sim::Event> events;
  if (gpu && gpu->isSimulated())
    events = execution::simulator().record([&] { results = run(); });
  else
    results = run();

  profile.clear();
  auto event = events.begin();
  auto addOtherEvents = [&](Milliseconds start) {
    for (; event != events.end() && event->kind != sim::Event::Kernel; ++event)
      profile.push_back({.kernel = nameOf(event->kind),
                         .start = start,
                         .estimate = event->estimate});
  };
  for (const auto &[site, start, end, flops, bytes] : records) {
    KernelLaunch launch{nameOf(*site), site->nodes, start - origin,
                        end - start,   flops,       bytes};
    if (site->gpuKernel) {
      addOtherEvents(launch.start);
      if (event != events.end())
        launch.estimate = event++->estimate;
    }
    profile.push_back(std::move(launch));
  }
  addOtherEvents(runtime::Clock::now() - origin);
  return results;
}

} // namespace kiln::session
