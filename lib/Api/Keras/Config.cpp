#include "lib/Api/Keras/Config.h"

#include "kiln/TensorFiles.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace kiln::keras {
namespace json = llvm::json;

json::Value parseJson(std::string_view text) {
  // The parser recurses.
  constexpr int kMaxDepth = 200;
  std::string strict;
  int depth = 0;
  for (llvm::StringRef rest = text; !rest.empty();) {
    size_t length = 1;
    if (rest.consume_front("Infinity")) {
      strict += "1e999";
      continue;
    }
    if (rest.consume_front("NaN")) {
      strict += "\"nan\"";
      continue;
    }
    if (rest[0] == '"') {
      while (length < rest.size() && rest[length] != '"')
        length += rest[length] == '\\' ? 2 : 1;
      ++length;
    }
    depth +=
        (rest[0] == '[' || rest[0] == '{') - (rest[0] == ']' || rest[0] == '}');
    if (depth > kMaxDepth)
      throw Error(Code::InvalidArgument, "its JSON nests over 200 deep");
    strict += rest.take_front(length);
    rest = rest.substr(length);
  }
  llvm::Expected<json::Value> parsed = json::parse(strict);
  if (!parsed)
    throw Error(Code::InvalidArgument,
                "its JSON is damaged: " + llvm::toString(parsed.takeError()));
  return std::move(*parsed);
}

Config::Config(const json::Value &given, llvm::StringRef key)
    : value(&given), key(key) {
  const json::Object *object = given.getAsObject();
  if (!object)
    return;
  std::optional<llvm::StringRef> wrapper = object->getString("class_name");
  if (object->getString("type") == "ndarray")
    value = object->get("value");
  else if (wrapper == "__tuple__" || wrapper == "TensorShape" ||
           wrapper == "__numpy__" || wrapper == "__tensor__")
    value = ((*this)["items"] || (*this)["config"]["value"]).value;
}

Config Config::operator[](llvm::StringRef name) const {
  const json::Value *found =
      isObject() ? value->getAsObject()->get(name) : nullptr;
  Config result = found ? Config(*found) : Config();
  result.key = name;
  return result;
}

Config Config::at(size_t index) const {
  if (!isList() || index >= value->getAsArray()->size())
    throw error("and not a list of at least " + std::to_string(index + 1));
  return Config((*value->getAsArray())[index], key);
}

std::vector<llvm::StringRef> Config::keys() const {
  std::vector<llvm::StringRef> names;
  if (isObject())
    for (const auto &entry : *value->getAsObject())
      names.push_back(entry.first);
  llvm::sort(names);
  return names;
}

std::vector<Config> Config::items() const {
  std::vector<Config> all;
  if (isList())
    for (const json::Value &item : *value->getAsArray())
      all.emplace_back(item, key);
  for (llvm::StringRef name : keys())
    all.push_back((*this)[name]);
  return all;
}

bool Config::flag(bool otherwise) const {
  if (isNull())
    return otherwise;
  return isFlag() ? *value->getAsBoolean() : integer() != 0;
}

int64_t Config::integer(std::optional<int64_t> otherwise) const {
  std::optional<int64_t> found = isNull() ? otherwise : value->getAsInteger();
  if (!found || *found != static_cast<int32_t>(*found))
    throw error("and not an integer of 32 bits");
  return *found;
}

double Config::number(std::optional<double> otherwise) const {
  if (isText() && text() == "nan")
    return NAN;
  std::optional<double> found = isNull() ? otherwise : value->getAsNumber();
  if (!found)
    throw error("and not a number");
  return *found;
}

std::string Config::text(std::optional<llvm::StringRef> otherwise) const {
  std::optional<llvm::StringRef> found =
      isNull() ? otherwise : value->getAsString();
  if (!found)
    throw error("and not text");
  return found->str();
}

DType Config::dtype() const {
  if (std::optional<DType> dtype = dtypeNamed(text()))
    return *dtype;
  throw unsupported();
}

Shape Config::integers() const {
  if (!isList())
    return {integer()};
  Shape all;
  for (const Config &item : items())
    all.push_back(item.integer(-1));
  return all;
}

Shape Config::sizes(size_t count) const {
  Shape all = isList() ? integers() : Shape(count, integer(1));
  if (all.size() != count ||
      llvm::any_of(all, [](int64_t size) { return size < 1; }))
    throw error("and not " + std::to_string(count) + " positive integers");
  return all;
}

/// As `parseTensor` takes it.
static void appendLiteral(const json::Value &value, std::string &text) {
  if (const json::Array *items = value.getAsArray()) {
    text += '[';
    for (const json::Value &item : *items) {
      text += &item == items->data() ? "" : ",";
      appendLiteral(item, text);
    }
    text += ']';
  } else {
    text += value.getAsString() == "nan" ? "nan"
                                         : llvm::formatv("{0}", value).str();
  }
}

Tensor Config::tensor() const {
  if (isNull() || isObject())
    throw error("and not a tensor");
  std::string literal;
  appendLiteral(*value, literal);
  return parseTensor(literal);
}

std::string Config::json() const {
  return value ? llvm::formatv("{0}", *value).str() : "null";
}

Error Config::error(const std::string &problem, Code code) const {
  constexpr size_t kMaxShown = 80;
  return {code, (key.empty() ? "a value" : "its '" + key.str() + "'") + " is " +
                    json().substr(0, kMaxShown) + ", " + problem};
}

} // namespace kiln::keras
