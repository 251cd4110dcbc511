#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Text/Numbers.h"
#include "lib/Model/Formats/Elements.h"

namespace kiln::host {
namespace {

class RecordSplitter {
public:
  explicit RecordSplitter(const Attributes &attributes)
      : delimiter(attributes.text("field_delim")),
        hasQuotes(attributes.flag("use_quote_delim")),
        selected(attributes.list<int64_t>("select_cols")) {
    if (delimiter.size() != 1)
      fail("field_delim must be one byte");
    if (!selected.empty() &&
        (selected.front() < 0 ||
         std::ranges::adjacent_find(selected, std::greater_equal()) !=
             selected.end()))
      fail("select_cols must rise strictly, from 0 or more");
  }

  /// The selected fields. What follows the last of them is not examined.
  std::vector<std::string> split(std::string_view rest) const {
    std::vector<std::string> fields;
    if (rest.empty())
      return fields;
    for (int64_t column = 0;; ++column) {
      size_t start = rest.find_first_not_of("\r\n");
      if (start == rest.npos && !rest.empty())
        return fields;
      rest.remove_prefix(std::min(start, rest.size()));
      std::string field = hasQuotes && rest.starts_with('"') ? takeQuoted(rest)
                                                             : takePlain(rest);
      if (selected.empty() || selected[fields.size()] == column)
        fields.push_back(std::move(field));
      if (rest.empty() ||
          (!selected.empty() && fields.size() == selected.size()))
        return fields;
      rest.remove_prefix(1);
    }
  }

private:
  /// These leave the delimiter, if there is one, at the front of `rest`.
  std::string takePlain(std::string_view &rest) const {
    std::string field(rest.substr(0, rest.find(delimiter)));
    if (field.find_first_of(hasQuotes ? "\r\n\"" : "\r\n") != field.npos)
      fail("a field with quotes or line breaks in it must be quoted");
    rest.remove_prefix(field.size());
    return field;
  }

  std::string takeQuoted(std::string_view &rest) const {
    std::string field;
    for (;; field += '"') {
      size_t end = rest.find('"', 1);
      if (end == rest.npos)
        fail("a quoted field has no closing quote");
      field += rest.substr(1, end - 1);
      rest.remove_prefix(end + 1);
      if (rest.empty() || rest.starts_with(delimiter))
        return field;
      if (!rest.starts_with('"'))
        fail("a quote inside a quoted field must be doubled");
    }
  }

  std::string_view delimiter;
  bool hasQuotes;
  std::span<const int64_t> selected;
};

void decodeRecord(const Call &call, const std::vector<std::string> &fields,
                  int64_t row, Tensors &columns) {
  if (fields.size() != columns.size())
    fail("it has ", fields.size(), " fields, not ", columns.size());
  const std::string &missing = call.attributes.text("na_value");
  for (size_t i = 0; i < fields.size(); ++i) {
    const Tensor &fallback = call.input(i + 1);
    if (!fields[i].empty() && fields[i] != missing)
      parseElement(fields[i], columns[i], row);
    else if (fallback.size() == 0)
      fail("field ", i, " is missing, and has no default");
    else
      formats::visitDType(fallback.dtype(), [&]<typename T>() {
        columns[i].mutableValues<T>()[row] = fallback.values<T>().front();
      });
  }
}

Tensors decodeCsv(const Call &call) {
  Tensors columns;
  for (const Tensor &fallback : call.inputs.subspan(1)) {
    if (fallback.rank() > 1 || fallback.size() > 1)
      fail("a default must have at most one element, not shape ",
           toString(fallback.shape()));
    columns.emplace_back(fallback.dtype(), call.input(0).shape());
  }
  RecordSplitter splitter(call.attributes);
  std::span<const std::string> records = call.input(0).values<std::string>();
  for (size_t row = 0; row < records.size(); ++row) {
    try {
      decodeRecord(call, splitter.split(records[row]), row, columns);
    } catch (const Error &error) {
      failWith(error.code(), "record ", row, ": ", error.what());
    }
  }
  return columns;
}

} // namespace

void addCsvCalls(Registry &registry) { registry["DecodeCSV"] = decodeCsv; }

} // namespace kiln::host
