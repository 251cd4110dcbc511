// A table's handle is its name or, for the ops before V2, its container and
// name.

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/FileAccess.h"
#include "lib/Execution/HostCalls/LookupTable.h"
#include "lib/Execution/HostCalls/Text/Numbers.h"
#include "lib/Model/Formats/InputFile.h"
#include "runtime/ResourceManager.h"

#include <atomic>
#include <bit>

namespace kiln::host {
namespace {

Tensors createTable(const Call &call, bool isMutable, Shape valueShape = {},
                    std::optional<BucketOptions> buckets = {}) {
  static std::atomic<int64_t> anonymousCount = 0;
  const Attributes &attributes = call.attributes;
  bool isNamed = attributes.has("shared_name");
  std::string container = isNamed ? attributes.text("container") : "";
  std::string name =
      isNamed ? attributes.text("shared_name")
              : "_anonymous_table_" + std::to_string(anonymousCount++);
  std::string fullName = runtime::resourceName(container, name);

  LookupTable::Type type{attributes.get<DType>("key_dtype"),
                         attributes.get<DType>("value_dtype"),
                         std::move(valueShape), isMutable, std::move(buckets)};
  if (type.key != DType::String && type.key != DType::Int32 &&
      type.key != DType::Int64)
    fail("keys must be strings, int32 or int64, not ", nameOf(type.key));
  auto table = call.environment.resources.lookupOrCreate<LookupTable>(
      fullName, [&] { return std::make_shared<LookupTable>(type); });
  // A handle cannot leave the run that made it.
  if (!isNamed)
    call.run.belongings.emplace_back(
        nullptr, [&resources = call.environment.resources, fullName](void *) {
          resources.erase(fullName);
        });
  if (table->type != type)
    fail("a table of another type is already called '", fullName, "'");
  if (attributes.flag("reference"))
    return {vectorOf<std::string>(
        {container.empty() ? "localhost" : container, name})};
  return {scalarOf(fullName)};
}

Tensors createTableOfVectors(const Call &call) {
  std::optional<Shape> shape;
  if (call.attributes.has("value_shape"))
    shape = call.attributes.get<std::optional<Shape>>("value_shape");
  if (!shape || shape->size() != 1 || shape->front() < 0)
    fail("value_shape must be that of a vector of known length");
  return createTable(call, /*isMutable=*/true, *shape);
}

Tensors createDenseTable(const Call &call) {
  std::optional<Shape> shape = Shape();
  if (call.attributes.has("value_shape"))
    shape = call.attributes.get<std::optional<Shape>>("value_shape");
  if (!shape || shape->size() > 1 || std::ranges::count(*shape, -1))
    fail(
        "value_shape must be that of a scalar, or of a vector of known length");
  BucketOptions buckets{{},
                        integerIn(call, "initial_num_buckets", 4),
                        call.attributes.real("max_load_factor")};
  if (!std::has_single_bit<uint64_t>(buckets.count) ||
      !(buckets.greatestLoad > 0 && buckets.greatestLoad < 1))
    fail("initial_num_buckets must be a power of two, and max_load_factor "
         "between 0 and 1");
  for (const Tensor &key : call.inputs) {
    if (key.rank())
      failWith(Code::Unimplemented, "keys that are vectors are not supported");
    if (std::ranges::count(buckets.reservedKeys, elementAt(key, 0)))
      fail("empty_key and deleted_key cannot be equal");
    buckets.reservedKeys.emplace_back(elementAt(key, 0));
  }
  return createTable(call, /*isMutable=*/true, *shape, buckets);
}

std::shared_ptr<LookupTable> tableOf(const Call &call) {
  std::span<const std::string> handle = call.input(0).values<std::string>();
  return call.environment.resources.lookup<LookupTable>(
      handle.size() == 2 ? runtime::resourceName(handle[0], handle[1])
                         : call.scalar<std::string>(0));
}

Tensors initialise(const Call &call) {
  std::shared_ptr<LookupTable> table = tableOf(call);
  if (table->type.isMutable || call.input(1).rank() != 1)
    fail("it needs a HashTable and a vector of keys");
  table->assign(call.input(1), call.input(2));
  return {};
}

/// The first `count` lines, or all if that is negative.
std::vector<std::string> readLines(const std::string &path, int64_t count) {
  formats::Bytes file = formats::readFile(path);
  std::vector<std::string> lines;
  for (std::string_view rest = file.view;
       !rest.empty() && std::ssize(lines) != count;) {
    std::string &line = lines.emplace_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    std::erase(line, '\r');
  }
  if (std::ssize(lines) < count)
    fail(path, " has ", lines.size(), " lines, but vocab_size is ", count);
  return lines;
}

std::string_view fieldOf(std::string_view line, char delimiter, int64_t index) {
  for (int64_t i = 0; i < index; ++i) {
    size_t end = line.find(delimiter);
    if (end == line.npos)
      fail("there is no column ", index);
    line.remove_prefix(end + 1);
  }
  return line.substr(0, line.find(delimiter));
}

/// The part of each line that the attribute `which` selects.
Tensor readColumn(const Call &call, const std::vector<std::string> &lines,
                  std::string_view which, DType dtype) {
  constexpr int64_t kWholeLine = -2, kLineNumber = -1;
  int64_t index = integerIn(call, which, kWholeLine);
  const std::string &delimiter = call.attributes.text("delimiter");
  if (delimiter.size() != 1)
    fail("the delimiter must be one byte");
  if (index == kLineNumber && dtype != DType::Int64)
    fail("line numbers are int64, not ", nameOf(dtype));
  uint64_t offset = call.attributes.integer("offset");
  Tensor column(dtype, {std::ssize(lines)});
  for (size_t i = 0; i < lines.size(); ++i) {
    try {
      if (lines[i].empty())
        fail("the line is empty");
      if (index == kLineNumber)
        column.mutableValues<int64_t>()[i] = i + offset;
      else
        parseElement(index == kWholeLine
                         ? std::string_view(lines[i])
                         : fieldOf(lines[i], delimiter[0], index),
                     column, i);
    } catch (const Error &error) {
      failWith(error.code(), call.scalar<std::string>(1), ":", i + 1, ": ",
               error.what());
    }
  }
  return column;
}

/// Tables that read the same file share a name, so only the first one loads it.
Tensors initialiseFromFile(const Call &call) {
  std::shared_ptr<LookupTable> table = tableOf(call);
  if (table->type.isMutable)
    fail("it needs a HashTable");
  if (table->isReady())
    return {};
  const auto &path = call.scalar<std::string>(1);
  requireReadable(call, path);
  std::vector<std::string> lines =
      readLines(path, integerIn(call, "vocab_size", -1));
  table->assign(readColumn(call, lines, "key_index", table->type.key),
                readColumn(call, lines, "value_index", table->type.value));
  return {};
}

} // namespace

void addTableCalls(Registry &registry) {
  registry["HashTable"] = [](const Call &call) {
    return createTable(call, /*isMutable=*/false);
  };
  registry["MutableHashTable"] = [](const Call &call) {
    return createTable(call, /*isMutable=*/true);
  };
  registry["MutableHashTableOfTensors"] = createTableOfVectors;
  registry["MutableDenseHashTable"] = createDenseTable;

  auto add = [&](const std::string &name, const Function &function) {
    registry[name] = registry[name + "V2"] = function;
  };
  add("InitializeTable", initialise);
  add("InitializeTableFromTextFile", initialiseFromFile);
  add("LookupTableImport", [](const Call &call) {
    tableOf(call)->assign(call.input(1), call.input(2));
    return Tensors();
  });
  add("LookupTableInsert", [](const Call &call) {
    tableOf(call)->insert(call.input(1), call.input(2));
    return Tensors();
  });
  registry["LookupTableRemoveV2"] = [](const Call &call) {
    tableOf(call)->remove(call.input(1));
    return Tensors();
  };
  add("LookupTableFind", [](const Call &call) {
    return Tensors{tableOf(call)->find(call.input(1), call.input(2))};
  });
  add("LookupTableSize", [](const Call &call) {
    return Tensors{scalarOf(tableOf(call)->size())};
  });
  add("LookupTableExport",
      [](const Call &call) { return tableOf(call)->entries(); });
}

} // namespace kiln::host
