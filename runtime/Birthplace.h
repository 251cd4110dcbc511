#pragma once

namespace kiln::runtime {

/// The process in which an object was made. The child of a `fork` inherits the
/// object, but not the threads, devices and connections behind it.
class Birthplace {
public:
  Birthplace();

  /// Whether this process is a descendant of that one. It makes no system call.
  bool isInherited() const;

private:
  int generation;
};

} // namespace kiln::runtime
