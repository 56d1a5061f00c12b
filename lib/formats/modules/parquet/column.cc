// The Parquet module: Apache Arrow's column reader behind a C interface. It holds one page of one column at a time.
#include "formats/modules/parquet/column.h"

#include <arrow/extension/fixed_shape_tensor.h>
#include <arrow/util/float16.h>
#include <parquet/api/reader.h>
#include <parquet/arrow/schema.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace
{

using tensor_type = std::shared_ptr<arrow::extension::FixedShapeTensorType>;

// What Arrow's schema says of a column, beyond Parquet's.
struct leaf {
    std::string name;
    tensor_type tensor; // may be null
    bool is_in_map = false;
};

} // namespace

struct cv_parquet_file {
    std::shared_ptr<parquet::ParquetFileReader> reader;
    std::vector<leaf> leaves; // one for each column
    std::vector<const char *> names;
};

struct cv_column {
    std::shared_ptr<parquet::ParquetFileReader> file;
    tensor_type tensor;
    const parquet::ColumnDescriptor *descriptor = nullptr;
    int index = -1; // among the file's columns
    cv_text_sink texts{};

    // A file's rows are stored in groups, and each has a reader of its own.
    std::shared_ptr<parquet::RowGroupReader> group;
    std::shared_ptr<parquet::ColumnReader> reader;
    int next_group = 0;

    std::vector<parquet::ByteArray> stored; // room for values of any type, since this one is the widest
};

namespace
{

constexpr int64_t READ_BUFFER_BYTES = 1 << 16;
constexpr bool MAPS_MEMORY = false;

struct entries {
    int64_t most;
    float *values;
    int16_t *definitions;
    int16_t *repetitions;
};

// `above` is what the fields around this one have said.
void find_leaves(const parquet::arrow::SchemaField &field, leaf above, std::vector<leaf> &leaves)
{
    std::shared_ptr<arrow::DataType> type = field.field->type();
    if (type->id() == arrow::Type::EXTENSION) {
        above.tensor = std::dynamic_pointer_cast<tensor_type::element_type>(type);
        type = std::static_pointer_cast<arrow::ExtensionType>(type)->storage_type();
    }
    if (type->id() == arrow::Type::MAP)
        above.is_in_map = true;
    if (field.is_leaf())
        leaves.at(field.column_index) = above;

    for (const parquet::arrow::SchemaField &child : field.children) {
        leaf below = above;
        if (type->id() == arrow::Type::STRUCT && !above.is_in_map)
            below.name += "." + child.field->name();
        find_leaves(child, below, leaves);
    }
}

// The manifest joins Parquet's schema to the one that Arrow keeps in the file's metadata.
std::vector<leaf> list_leaves(const parquet::FileMetaData &metadata)
{
    parquet::arrow::SchemaManifest manifest;
    PARQUET_THROW_NOT_OK(parquet::arrow::SchemaManifest::Make(metadata.schema(), metadata.key_value_metadata(),
                                                              parquet::ArrowReaderProperties(), &manifest));

    std::vector<leaf> leaves(metadata.num_columns());
    for (const parquet::arrow::SchemaField &field : manifest.schema_fields)
        find_leaves(field, leaf{.name = field.field->name(), .tensor = nullptr}, leaves);
    return leaves;
}

bool is_unsigned(const parquet::ColumnDescriptor &column)
{
    const auto *integer = dynamic_cast<const parquet::IntLogicalType *>(column.logical_type().get());
    return integer && !integer->is_signed();
}

[[noreturn]] void refuse_type(const std::string &name, const std::string &type)
{
    throw std::runtime_error("the column '" + name + "' holds " + type + ", not booleans, integers, floats or texts");
}

void set_element(cv_column_info *info, const char *kind, cv_encoding encoding, int bits)
{
    info->encoding = encoding;
    info->bits = bits;
    if (bits > 0)
        std::snprintf(info->element, sizeof info->element, "%s%d", kind, bits);
    else
        std::snprintf(info->element, sizeof info->element, "%s", kind);
}

// Integers of 8 and 16 bits are stored in 32.
void set_integer(cv_column_info *info, const parquet::ColumnDescriptor &column, int stored_bits)
{
    const auto *integer = dynamic_cast<const parquet::IntLogicalType *>(column.logical_type().get());
    const int bits = integer ? integer->bit_width() : stored_bits;
    if (is_unsigned(column))
        set_element(info, "uint", CV_ENCODING_UNSIGNED, bits);
    else
        set_element(info, "int", CV_ENCODING_SIGNED, bits);
}

// The physical type is how a value is stored, and the logical type is what it means.
void describe_element(const parquet::ColumnDescriptor &column, const std::string &name, cv_column_info *info)
{
    const parquet::LogicalType &logical = *column.logical_type();
    const parquet::Type::type physical = column.physical_type();
    if (logical.is_float16())
        return set_element(info, "float", CV_ENCODING_FLOAT, 16);
    if (physical == parquet::Type::BYTE_ARRAY && (logical.is_string() || logical.is_enum()))
        return set_element(info, "text", CV_ENCODING_NONE, 0);

    // A decimal or a date is stored as an integer that is not its value, so it is refused and not misread.
    const bool means_itself = logical.is_none() || logical.is_int() || logical.is_null();
    if (!means_itself)
        refuse_type(name, logical.ToString());

    switch (physical) {
    case parquet::Type::BOOLEAN:
        return set_element(info, "bool", CV_ENCODING_NONE, 0);
    case parquet::Type::INT32:
        return set_integer(info, column, 32);
    case parquet::Type::INT64:
        return set_integer(info, column, 64);
    case parquet::Type::FLOAT:
        return set_element(info, "float", CV_ENCODING_FLOAT, 32);
    case parquet::Type::DOUBLE:
        return set_element(info, "float", CV_ENCODING_FLOAT, 64);
    default:
        refuse_type(name, parquet::TypeToString(physical));
    }
}

void describe_tensor(const leaf &column, cv_column_info *info)
{
    info->is_tensor = column.tensor != nullptr;
    if (!info->is_tensor)
        return;

    const std::vector<int64_t> &permutation = column.tensor->permutation();
    if (!std::is_sorted(permutation.begin(), permutation.end()))
        throw std::runtime_error("the column '" + column.name +
                                 "' holds tensors with a permutation of their axes; save them in row-major order, as "
                                 "numpy.ascontiguousarray gives");

    info->tensor_ndim = static_cast<int>(column.tensor->ndim());
    info->tensor_shape = column.tensor->shape().data();
}

int64_t count_rows(const parquet::FileMetaData &metadata)
{
    int64_t rows = 0;
    for (int group = 0; group < metadata.num_row_groups(); group++)
        rows += metadata.RowGroup(group)->num_rows();
    return rows;
}

cv_parquet_file *open_file(const char *path, cv_parquet_contents *contents)
{
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_buffer_size(READ_BUFFER_BYTES);
    properties.set_page_checksum_verification(true);

    auto file = std::make_unique<cv_parquet_file>();
    file->reader = parquet::ParquetFileReader::OpenFile(path, MAPS_MEMORY, properties);
    file->leaves = list_leaves(*file->reader->metadata());
    for (const leaf &column : file->leaves)
        file->names.push_back(column.name.c_str());

    contents->rows = count_rows(*file->reader->metadata());
    contents->column_count = static_cast<int>(file->names.size());
    contents->names = file->names.data();
    return file.release();
}

cv_column *open_column(const cv_parquet_file &file, int index, cv_text_sink texts, cv_column_info *info)
{
    const leaf &described = file.leaves.at(index);
    if (described.is_in_map)
        refuse_type(described.name, "maps");

    auto column = std::make_unique<cv_column>();
    column->texts = texts;
    column->file = file.reader;
    column->tensor = described.tensor;
    column->index = index;
    column->descriptor = file.reader->metadata()->schema()->Column(index);

    describe_element(*column->descriptor, described.name, info);
    describe_tensor(described, info);
    info->depth = column->descriptor->max_repetition_level();
    info->present = column->descriptor->max_definition_level();
    return column.release();
}

int64_t seek_column(cv_column *column, int64_t row)
{
    const parquet::FileMetaData &metadata = *column->file->metadata();
    column->reader.reset();
    column->next_group = 0;

    int64_t first_row = 0;
    while (column->next_group < metadata.num_row_groups()) {
        const int64_t rows = metadata.RowGroup(column->next_group)->num_rows();
        if (row < first_row + rows)
            break;
        first_row += rows;
        column->next_group++;
    }
    return first_row;
}

// Unsigned integers are stored in signed types.
template <typename Number> float value_of(const cv_column &column, Number number)
{
    if constexpr (std::is_same_v<Number, int32_t> || std::is_same_v<Number, int64_t>)
        if (is_unsigned(*column.descriptor))
            return static_cast<float>(static_cast<std::make_unsigned_t<Number>>(number));
    return static_cast<float>(number);
}

float value_of(const cv_column &column, parquet::FixedLenByteArray half)
{
    return arrow::util::Float16::FromLittleEndian(half.ptr).ToFloat();
}

float value_of(const cv_column &column, parquet::ByteArray text)
{
    const char *bytes = text.len > 0 ? reinterpret_cast<const char *>(text.ptr) : "";
    const int number = column.texts.add(column.texts.context, bytes, text.len);
    if (number < 0)
        throw std::runtime_error("the column has too many different texts");
    return static_cast<float>(number);
}

template <typename Reader> int64_t read_as(cv_column *column, entries out)
{
    column->stored.resize(out.most);
    auto *stored = reinterpret_cast<typename Reader::T *>(column->stored.data());
    auto *reader = static_cast<Reader *>(column->reader.get());

    int64_t value_count = 0;
    const int64_t entry_count = reader->ReadBatch(out.most, out.definitions, out.repetitions, stored, &value_count);
    if (entry_count == 0)
        throw std::runtime_error("a page holds fewer values than it claims");

    for (int64_t i = 0; i < value_count; i++)
        out.values[i] = value_of(*column, stored[i]);
    return entry_count;
}

// Moves on to a row group that has entries left. False at the end of the column.
bool find_entries(cv_column *column)
{
    while (!column->reader || !column->reader->HasNext()) {
        column->reader.reset();
        if (column->next_group == column->file->metadata()->num_row_groups())
            return false;

        const int group = column->next_group;
        column->next_group++;
        column->group = column->file->RowGroup(group);
        if (column->group->metadata()->num_rows() > 0)
            column->reader = column->group->Column(column->index);
    }
    return true;
}

int64_t read_column(cv_column *column, entries out)
{
    if (!find_entries(column))
        return 0;

    switch (column->descriptor->physical_type()) {
    case parquet::Type::BOOLEAN:
        return read_as<parquet::BoolReader>(column, out);
    case parquet::Type::INT32:
        return read_as<parquet::Int32Reader>(column, out);
    case parquet::Type::INT64:
        return read_as<parquet::Int64Reader>(column, out);
    case parquet::Type::FLOAT:
        return read_as<parquet::FloatReader>(column, out);
    case parquet::Type::BYTE_ARRAY:
        return read_as<parquet::ByteArrayReader>(column, out);
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
        return read_as<parquet::FixedLenByteArrayReader>(column, out);
    default:
        return read_as<parquet::DoubleReader>(column, out);
    }
}

// The functions that C calls. No exception may leave them.

// Runs `work`, and turns an exception into `failure` and a message.
template <typename Result, typename Work> Result guarded(char *message, Result failure, Work work)
{
    try {
        return work();
    } catch (const std::exception &error) {
        std::snprintf(message, CV_PARQUET_MESSAGE_BYTES, "%s", error.what());
        return failure;
    }
}

cv_parquet_file *guarded_open_file(const char *path, cv_parquet_contents *contents, char *message)
{
    return guarded<cv_parquet_file *>(message, nullptr, [&] { return open_file(path, contents); });
}

void close_file(cv_parquet_file *file)
{
    delete file;
}

cv_column *guarded_open(const cv_parquet_file *file, int index, cv_text_sink texts, cv_column_info *info, char *message)
{
    return guarded<cv_column *>(message, nullptr, [&] { return open_column(*file, index, texts, info); });
}

int64_t guarded_seek(cv_column *column, int64_t row, char *message)
{
    return guarded<int64_t>(message, -1, [&] { return seek_column(column, row); });
}

int64_t guarded_read(cv_column *column, int64_t most, float *values, int16_t *definitions, int16_t *repetitions,
                     char *message)
{
    const entries out{.most = most, .values = values, .definitions = definitions, .repetitions = repetitions};
    return guarded<int64_t>(message, -1, [&] { return read_column(column, out); });
}

void close_column(cv_column *column)
{
    delete column;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const cv_parquet_functions cv_parquet_functions_v2 = {
    .open_file = guarded_open_file,
    .close_file = close_file,
    .open = guarded_open,
    .seek = guarded_seek,
    .read = guarded_read,
    .close = close_column,
};
