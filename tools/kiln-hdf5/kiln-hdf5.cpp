// Turns the HDF5 file on standard input into the records of lib/Api/Keras/
// Hdf5.h. It is a process of its own because a damaged file can crash libhdf5,
// or keep it busy for good.

#include "lib/Api/Keras/Hdf5.h"
#include "lib/Execution/Archive.h"

#include <cstdio>
#include <cstring>
#include <hdf5.h>
#include <hdf5_hl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kiln::keras {
namespace {

/// libhdf5 reports a failure as a negative number.
template <typename T> T checked(T result) {
  if (result < 0)
    throw damagedHdf5();
  return result;
}

Error refused(const std::string &path, const std::string &problem) {
  return {Code::InvalidArgument,
          "'" + path + "' " + problem +
              ", which a model may not; save it again with Keras"};
}

class Handle {
public:
  explicit Handle(hid_t id) : id(checked(id)) {}
  Handle(const Handle &) = delete;
  Handle &operator=(const Handle &) = delete;
  ~Handle() { H5Idec_ref(id); }
  operator hid_t() const { return id; }

private:
  hid_t id;
};

Shape shapeOf(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL)
    return {0};
  std::vector<hsize_t> sizes(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
  return {sizes.begin(), sizes.end()};
}

/// Keras stores bfloat16 as two opaque bytes.
std::optional<DType> dtypeOf(hid_t type) {
  using enum DType;
  std::vector<DType> choices;
  if (H5T_class_t kind = H5Tget_class(type); kind == H5T_FLOAT)
    choices = {Float16, Float32, Float64};
  else if (kind == H5T_OPAQUE)
    choices = {BFloat16};
  else if (kind == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_NONE)
    choices = {UInt8, UInt16, UInt32, UInt64};
  else if (kind == H5T_INTEGER)
    choices = {Int8, Int16, Int32, Int64};
  for (DType dtype : choices)
    if (sizeOf(dtype) == H5Tget_size(type))
      return dtype;
  return std::nullopt;
}

void refuseOutsideData(const std::string &path, hid_t dataset) {
  Handle properties(H5Dget_create_plist(dataset));
  if (H5Pget_external_count(properties) ||
      H5Pget_layout(properties) == H5D_VIRTUAL)
    throw refused(path, "has external storage");
  for (int i = 0; i < H5Pget_nfilters(properties); ++i)
    if (checked(H5Pget_filter2(properties, i, nullptr, nullptr, nullptr, 0,
                               nullptr, nullptr)) > H5Z_FILTER_SCALEOFFSET)
      throw refused(path, "needs a filter plug-in");
}

class Dump {
public:
  Dump(archive::Writer &write, uint64_t budget)
      : write(write), budget(budget) {}

  void file(hid_t root) {
    attributes("", root);
    std::vector<std::pair<std::string, H5L_type_t>> links;
    auto note = [](hid_t, const char *path, const H5L_info_t *link, void *all) {
      static_cast<decltype(links) *>(all)->emplace_back(path, link->type);
      return 0;
    };
    checked(H5Lvisit(root, H5_INDEX_NAME, H5_ITER_NATIVE, note, &links));
    for (const auto &[path, type] : links) {
      if (type == H5L_TYPE_SOFT)
        continue;
      if (type != H5L_TYPE_HARD)
        throw refused(path, "is an external link");
      Handle object(H5Oopen(root, path.c_str(), H5P_DEFAULT));
      if (H5Iget_type(object) == H5I_GROUP)
        attributes(path, object);
      else if (H5Iget_type(object) == H5I_DATASET)
        dataset(path, object);
    }
  }

private:
  void spend(const Shape &shape, size_t itemSize) {
    uint64_t count = elementCount(shape);
    if (count > budget / itemSize)
      throw unpacksTooFar();
    budget -= count * itemSize;
  }

  void dataset(const std::string &path, hid_t id) {
    refuseOutsideData(path, id);
    Handle stored(H5Dget_type(id));
    std::optional<DType> dtype = dtypeOf(stored);
    if (!dtype || path.starts_with("optimizer_weights/") ||
        path.starts_with("optimizer/vars/"))
      return;
    Shape shape = shapeOf(Handle(H5Dget_space(id)));
    spend(shape, sizeOf(*dtype));
    Tensor values(*dtype, shape);
    // This machine has no native type for the 16-bit floats.
    bool isHalf = dtype == DType::Float16 || dtype == DType::BFloat16;
    Handle type(isHalf ? H5Tcopy(stored)
                       : H5Tget_native_type(stored, H5T_DIR_DEFAULT));
    if (dtype == DType::Float16)
      checked(H5Tset_order(type, H5T_ORDER_LE));
    if (H5Tget_size(type) != sizeOf(*dtype))
      throw damagedHdf5();
    if (values.size())
      checked(H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                      values.mutableData()));
    write(Hdf5Record::Dataset, path, values);
  }

  void attributes(const std::string &path, hid_t group) {
    std::vector<std::string> names;
    auto note = [](hid_t, const char *name, const H5A_info_t *, void *all) {
      static_cast<decltype(names) *>(all)->emplace_back(name);
      return 0;
    };
    checked(H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note,
                        &names));
    for (const std::string &name : names)
      write(Hdf5Record::Attribute, path, name,
            textsOf(Handle(H5Aopen(group, name.c_str(), H5P_DEFAULT))));
  }

  /// There are none if the attribute is not text.
  std::vector<std::string> textsOf(hid_t attribute) {
    Handle type(H5Aget_type(attribute));
    Shape shape = shapeOf(Handle(H5Aget_space(attribute)));
    size_t width = H5Tget_size(type);
    if (H5Tget_class(type) != H5T_STRING || !width || !elementCount(shape))
      return {};
    spend(shape, width);
    std::vector<std::string> texts(elementCount(shape));
    if (checked(H5Tis_variable_str(type))) {
      std::vector<char *> starts(texts.size());
      checked(H5Aread(attribute, type, static_cast<void *>(starts.data())));
      for (size_t i = 0; i < texts.size(); ++i) {
        texts[i] = starts[i] ? starts[i] : "";
        spend({std::ssize(texts[i])}, 1);
        H5free_memory(starts[i]);
      }
      return texts;
    }
    std::string rows(texts.size() * width, '\0');
    checked(H5Aread(attribute, type, rows.data()));
    for (size_t i = 0; i < texts.size(); ++i)
      texts[i].assign(&rows[i * width], strnlen(&rows[i * width], width));
    return texts;
  }

  archive::Writer &write;
  /// How many more bytes the file may give.
  uint64_t budget;
};

void limit(int resource, rlim_t most) {
  rlimit both{most, most};
  // If this fails, the limit is lower already.
  setrlimit(resource, &both);
}

void dumpInput(archive::Writer &write) {
  struct stat status{};
  checked(fstat(STDIN_FILENO, &status));
  uint64_t size = status.st_size, budget = unpackedLimit(size);
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_CPU, 3 + size / 1'000'000);
  limit(RLIMIT_DATA, 4 * budget);
  void *image = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
  if (image == MAP_FAILED)
    throw damagedHdf5();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5PLset_loading_state(0);
  Dump(write, budget)
      .file(checked(H5LTopen_file_image(image, size,
                                        H5LT_FILE_IMAGE_DONT_COPY |
                                            H5LT_FILE_IMAGE_DONT_RELEASE)));
}

} // namespace
} // namespace kiln::keras

int main() {
  using namespace kiln;
  std::function<void(std::string_view)> print = [](std::string_view bytes) {
    fwrite(bytes.data(), 1, bytes.size(), stdout);
  };
  archive::Writer write(print);
  try {
    keras::dumpInput(write);
    write(keras::Hdf5Record::End);
  } catch (const Error &error) {
    write(keras::Hdf5Record::Failure, error.code(), std::string(error.what()));
  }
  write.finish();
  // libhdf5's own clean-up may fail on a damaged file.
  _exit(fflush(stdout) != 0);
}
