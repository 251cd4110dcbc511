#include "lib/Model/Graph/Frames.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace kiln::model {
namespace {

constexpr size_t kMaxDepth = 64;

void checkInputCount(const Schedule::Step &step, Role role) {
  size_t count = step.inputs.size();
  bool isRight = role == Role::None ||
                 (role == Role::Merge ? count > 0
                                      : count == (role == Role::Switch    ? 2
                                                  : role == Role::Trigger ? 0
                                                                          : 1));
  if (!isRight)
    throw Error(Code::InvalidArgument,
                "it cannot have " + std::to_string(count) + " inputs");
}

} // namespace

Role roleOf(const proto::NodeDef &node) {
  return StringSwitch<Role>(tf::plainFormOf(node.op()))
      .Case("Switch", Role::Switch)
      .Case("Merge", Role::Merge)
      .Case("Enter", Role::Enter)
      .Case("Exit", Role::Exit)
      .Case("NextIteration", Role::NextIteration)
      .Case("LoopCond", Role::LoopCond)
      .Case("ControlTrigger", Role::Trigger)
      .Default(Role::None);
}

bool isBackEdge(const Graph &graph, Port input) {
  return !input.isArgument() &&
         roleOf(graph.node(input.node)) == Role::NextIteration;
}

Frames::Frames(const Graph &graph, const Schedule &schedule)
    : graph(graph), steps(graph.size()), homes(graph.size(), &frames.front()) {
  for (const Schedule::Step &step : schedule.steps) {
    steps[step.node] = &step;
    atNode(graph.node(step.node), [&] { place(step); });
  }
  order(schedule);
}

const Frame &Frames::frameOf(Port port) const {
  return port.isArgument() ? root() : *homes[port.node];
}

Frame *Frames::frameOfInputs(const Schedule::Step &step) {
  bool isMerge = roleOf(graph.node(step.node)) == Role::Merge;
  Frame *found = nullptr;
  for (Port input : concat<const Port>(step.inputs, step.controls)) {
    if (isBackEdge(graph, input)) {
      if (!isMerge || input.isControl())
        throw Error(Code::InvalidArgument,
                    "only a Merge can use a NextIteration");
      continue;
    }
    Frame *frame = input.isArgument() ? &frames.front() : homes[input.node];
    if (found && frame != found)
      throw Error(Code::InvalidArgument, "its inputs are in different loops");
    found = frame;
  }
  return found ? found : &frames.front();
}

void Frames::place(const Schedule::Step &step) {
  const proto::NodeDef &node = graph.node(step.node);
  Role role = roleOf(node);
  checkInputCount(step, role);
  Frame *frame = frameOfInputs(step);
  if (role == Role::Enter) {
    const proto::AttrValue *name =
        findAttr(node, "frame_name", proto::AttrValue::kS);
    if (!name)
      throw Error(Code::InvalidArgument, "requires attribute 'frame_name'");
    if (frame->depth == kMaxDepth)
      throw Error(Code::InvalidArgument, "loops are nested more than " +
                                             std::to_string(kMaxDepth) +
                                             " deep");
    Frame *&child = children[{frame, name->s()}];
    if (!child)
      child = &frames.emplace_back(
          Frame{.parent = frame, .depth = frame->depth + 1});
    frame = child;
    frame->enters.push_back(&step);
  } else if (role == Role::Exit || role == Role::NextIteration ||
             role == Role::LoopCond) {
    if (!frame->parent)
      throw Error(Code::InvalidArgument, "it is in no loop");
    if (role == Role::Exit) {
      frame->exits.push_back(&step);
      frame = frame->parent;
    }
  }
  homes[step.node] = frame;
}

/// Sorts again, now with each `Exit` after all the `Enter`s of its loop.
void Frames::order(const Schedule &schedule) {
  enum class Mark : uint8_t { New, Open, Done };
  std::vector<Mark> marks(graph.size(), Mark::New);
  std::vector<std::pair<Frame::Step, SmallVector<Frame::Step>>> stack;
  auto enter = [&](Frame::Step step) {
    if (!step || marks[step->node] == Mark::Done)
      return;
    if (std::exchange(marks[step->node], Mark::Open) == Mark::Open)
      throw Error(Code::InvalidArgument,
                  describe(graph.node(step->node)) +
                      ": a loop needs its own result, which is a cycle");
    auto &needed = stack.emplace_back(step, SmallVector<Frame::Step>()).second;
    for (Port input : concat<const Port>(step->inputs, step->controls))
      if (!isBackEdge(graph, input))
        needed.push_back(stepOf(input.node));
    if (roleOf(graph.node(step->node)) == Role::Exit)
      append_range(needed, loopOf(*step).enters);
  };
  for (const Schedule::Step &root : schedule.steps) {
    for (enter(&root); !stack.empty();) {
      auto &[step, needed] = stack.back();
      if (!needed.empty()) {
        enter(needed.pop_back_val());
        continue;
      }
      marks[step->node] = Mark::Done;
      homes[step->node]->steps.push_back(step);
      stack.pop_back();
    }
  }
}

} // namespace kiln::model
