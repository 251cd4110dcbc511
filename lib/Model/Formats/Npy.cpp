#include "lib/Model/Formats/Npy.h"

#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/InputFile.h"
#include "lib/Model/Formats/ModelKind.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Formats/Unicode.h"

#include <charconv>
#include <cstring>

namespace kiln::formats {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// NumPy's letter for each dtype of fixed size.
constexpr std::pair<char, DType> kKinds[] = {
    {'f', DType::Float16},  {'f', DType::Float32},   {'f', DType::Float64},
    {'V', DType::BFloat16}, {'b', DType::Bool},      {'i', DType::Int8},
    {'i', DType::Int16},    {'i', DType::Int32},     {'i', DType::Int64},
    {'u', DType::UInt8},    {'u', DType::UInt16},    {'u', DType::UInt32},
    {'u', DType::UInt64},   {'c', DType::Complex64}, {'c', DType::Complex128},
};

struct Header {
  DType dtype = DType::String;
  char kind = 0;
  size_t itemSize = 0;
  bool bigEndian = false;
  bool fortranOrder = false;
  Shape shape;
};

Error badHeader() {
  return {Code::DataLoss, "the .npy header is truncated or damaged; write the "
                          "array again with numpy.save"};
}

/// Removes leading spaces and then `token`, if that is next.
bool take(std::string_view &text, std::string_view token) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (!text.starts_with(token))
    return false;
  text.remove_prefix(token.size());
  return true;
}

std::string_view takeQuoted(std::string_view &text) {
  if (!take(text, "'") && !take(text, "\""))
    throw badHeader();
  std::string_view content = text.substr(0, text.find_first_of("'\""));
  if (content.size() == text.size())
    throw badHeader();
  text.remove_prefix(content.size() + 1);
  return content;
}

Shape takeShape(std::string_view &text) {
  if (!take(text, "("))
    throw badHeader();
  Shape shape;
  while (!take(text, ")")) {
    int64_t size = 0;
    auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc() || size < 0 || shape.size() == kMaxRank)
      throw badHeader();
    shape.push_back(size);
    text.remove_prefix(end - text.data());
    take(text, "L"); // Python 2's suffix for long integers.
    take(text, ",");
  }
  return shape;
}

/// Reads a type description such as "<f4".
void parseDescr(std::string_view descr, Header &header) {
  std::string_view rest = descr;
  header.bigEndian = rest.starts_with('>');
  if (rest.find_first_of("<>|=") == 0)
    rest.remove_prefix(1);
  if (rest.empty())
    throw badHeader();
  header.kind = rest.front();
  if (header.kind == 'O')
    throw Error(Code::InvalidArgument,
                "the array holds pickled Python objects; convert it first, "
                "with array.astype('S') for strings");

  uint32_t size = 0;
  const char *last = rest.data() + rest.size();
  auto [end, error] = std::from_chars(rest.data() + 1, last, size);
  if (error == std::errc() && end == last) {
    header.itemSize = size_t{size} * (header.kind == 'U' ? 4 : 1);
    if (header.kind == 'S' || header.kind == 'U')
      return;
    for (auto [kind, dtype] : kKinds)
      if (kind == header.kind && sizeOf(dtype) == size) {
        header.dtype = dtype;
        return;
      }
  }
  throw Error(Code::InvalidArgument, "TensorFlow has no dtype for NumPy's " +
                                         quote(descr) +
                                         "; convert the array with astype");
}

/// Reads the Python dictionary that describes the array.
Header parseHeader(std::string_view text) {
  Header header;
  bool hasShape = false;
  if (!take(text, "{"))
    throw badHeader();
  while (!take(text, "}")) {
    std::string_view key = takeQuoted(text);
    if (!take(text, ":"))
      throw badHeader();
    if (key == "descr" && !header.kind) {
      if (take(text, "["))
        throw Error(Code::InvalidArgument,
                    "this is a structured array; save each field by itself");
      parseDescr(takeQuoted(text), header);
    } else if (key == "shape") {
      header.shape = takeShape(text);
      hasShape = true;
    } else if (key == "fortran_order") {
      header.fortranOrder = take(text, "True");
      if (!header.fortranOrder && !take(text, "False"))
        throw badHeader();
    } else {
      throw badHeader();
    }
    take(text, ",");
  }
  if (!header.kind || !hasShape)
    throw badHeader();
  return header;
}

/// Removes everything before the data from the front of `bytes`.
Header takeHeader(std::string_view &bytes) {
  if (bytes.starts_with("PK"))
    throw Error(Code::InvalidArgument,
                "this is a .npz archive, not a single .npy array; give it "
                "where a .npz file is expected");
  if (!bytes.starts_with(kMagic))
    throw Error(Code::InvalidArgument,
                std::string(bytes.empty() ? "the file is empty"
                                          : "this is not a NumPy .npy file") +
                    "; write the array with numpy.save");
  bytes.remove_prefix(kMagic.size());
  auto takeBytes = [&](size_t count) {
    if (count > bytes.size())
      throw badHeader();
    std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  };
  char version = takeBytes(2).front();
  if (version < 1 || version > 3)
    throw badHeader();
  uint32_t length = 0;
  size_t width = version == 1 ? 2 : 4;
  std::memcpy(&length, takeBytes(width).data(), width);
  return parseHeader(takeBytes(length));
}

/// The items in row-major order and little-endian.
std::string normalise(const Header &header, std::string_view data) {
  std::string result(data);
  size_t itemSize = header.itemSize;
  if (header.fortranOrder) {
    for (size_t from = 0; from < data.size(); from += itemSize) {
      size_t to = 0, rest = from / itemSize;
      for (int64_t size : header.shape) {
        to = to * size + rest % size;
        rest /= size;
      }
      std::memcpy(&result[to * itemSize], &data[from], itemSize);
    }
  }
  if (header.bigEndian && header.kind != 'S') {
    size_t word = header.kind == 'U'   ? 4
                  : header.kind == 'c' ? itemSize / 2
                                       : itemSize;
    for (auto start = result.begin(); start != result.end(); start += word)
      std::reverse(start, start + word);
  }
  return result;
}

Tensor decodeStrings(const Header &header, std::string_view data) {
  // Nothing in the file bounds their number. NumPy gives each at least a byte.
  if (constexpr int64_t kMaxEmpty = 1 << 16;
      !header.itemSize && elementCount(header.shape) > kMaxEmpty)
    throw Error(Code::ResourceExhausted, "its strings of width zero would take "
                                         "too much memory; save them as 'S1'");
  expectFitsInMemory(elementCount(header.shape), sizeof(std::string));
  Tensor tensor(DType::String, header.shape);
  for (std::string &text : tensor.mutableValues<std::string>()) {
    if (header.kind == 'S') {
      text = data.substr(0, header.itemSize);
    } else {
      for (size_t i = 0; i < header.itemSize; i += sizeof(char32_t)) {
        char32_t point;
        std::memcpy(&point, &data[i], sizeof(point));
        if (!appendUtf8(text, point))
          throw Error(Code::InvalidArgument,
                      "a string is not valid Unicode; save raw bytes as an "
                      "'S' array");
      }
    }
    text.erase(text.find_last_not_of('\0') + 1);
    data.remove_prefix(header.itemSize);
  }
  return tensor;
}

std::string encodeHeader(char kind, size_t itemSize, const Shape &shape) {
  bool ordered = itemSize > 1 && kind != 'S' && kind != 'V';
  std::string text = std::string("{'descr': '") + (ordered ? '<' : '|') + kind +
                     std::to_string(itemSize) +
                     "', 'fortran_order': False, 'shape': (";
  for (int64_t size : shape)
    text += std::to_string(size) + ", ";
  text += "), }";

  // The data starts at a multiple of 64 bytes.
  constexpr size_t kPreambleSize = kMagic.size() + 4;
  text.append(63 - (kPreambleSize + text.size()) % 64, ' ') += '\n';
  return std::string(kMagic) +
         std::string{1, 0, static_cast<char>(text.size()),
                     static_cast<char>(text.size() >> 8)} +
         text;
}

} // namespace

Tensor decodeNpy(std::string_view bytes, std::shared_ptr<const void> owner) {
  Header header = takeHeader(bytes);
  uint64_t size = 0;
  if (__builtin_mul_overflow(elementCount(header.shape), header.itemSize,
                             &size) ||
      size > bytes.size())
    throw Error(Code::DataLoss,
                "the array is truncated: " + std::to_string(bytes.size()) +
                    " bytes are too few for " +
                    describe(header.dtype, header.shape) +
                    "; fetch or write it again");
  bytes = bytes.substr(0, size);

  if (header.fortranOrder || header.bigEndian) {
    auto normalised = std::make_shared<std::string>(normalise(header, bytes));
    bytes = *normalised;
    owner = normalised;
  }
  if (header.dtype == DType::String)
    return decodeStrings(header, bytes);
  return tensorFromBytes(header.dtype, header.shape, bytes, std::move(owner));
}

EncodedNpy encodeNpy(const Tensor &tensor) {
  for (auto [kind, dtype] : kKinds)
    if (dtype == tensor.dtype())
      return {encodeHeader(kind, sizeOf(dtype), tensor.shape()),
              {static_cast<const char *>(tensor.data()), tensor.byteSize()}};

  size_t width = 1;
  for (const std::string &text : tensor.values<std::string>()) {
    if (text.ends_with('\0'))
      throw Error(Code::InvalidArgument,
                  "a string ends in a zero byte, which .npy would cut off; "
                  "write its bytes to a file, as --output NAME=@FILE does");
    width = std::max(width, text.size());
  }
  expectFitsInMemory(tensor.size(), width);
  std::string bytes = encodeHeader('S', width, tensor.shape());
  for (const std::string &text : tensor.values<std::string>())
    bytes.append(text).append(width - text.size(), '\0');
  return {std::move(bytes), {}};
}

} // namespace kiln::formats

kiln::Tensor kiln::readNpy(const std::string &path) {
  using namespace formats;
  Bytes bytes = readFile(path);
  if (isLfsPointer(bytes.view))
    throw refusal(path, ModelKind::LfsPointer);
  try {
    return decodeNpy(bytes.view, bytes.owner);
  } catch (const Error &error) {
    throw locate(path, error);
  }
}
