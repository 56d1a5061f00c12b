// The Parquet module: Apache Arrow's column reader behind a C interface. It holds one page of one column at a time.
#include "formats/modules/parquet/column.h"

#include <arrow/util/float16.h>
#include <parquet/api/reader.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct cv_column {
    std::unique_ptr<parquet::ParquetFileReader> file;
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

void list_columns(const char *path, cv_text_sink names)
{
    const auto metadata = parquet::ParquetFileReader::OpenFile(path, MAPS_MEMORY)->metadata();
    for (int i = 0; i < metadata->num_columns(); i++) {
        const std::string &name = metadata->schema()->GetColumnRoot(i)->name();
        if (names.add(names.context, name.data(), name.size()) < 0)
            throw std::bad_alloc();
    }
}

// A record or a map is stored as several columns under one name.
int find_column(const parquet::SchemaDescriptor &schema, const std::string &name)
{
    std::vector<int> matches;
    for (int i = 0; i < schema.num_columns(); i++)
        if (schema.GetColumnRoot(i)->name() == name)
            matches.push_back(i);

    if (matches.size() != 1)
        throw std::runtime_error("the column '" + name + "' holds records or maps, not numbers");
    return matches[0];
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

// The physical type is how a value is stored, and the logical type is what it means.
const char *element_name(const parquet::ColumnDescriptor &column, const std::string &name)
{
    const parquet::LogicalType &logical = *column.logical_type();
    const parquet::Type::type physical = column.physical_type();
    if (logical.is_float16())
        return "float16";
    if (physical == parquet::Type::BYTE_ARRAY && (logical.is_string() || logical.is_enum()))
        return "text";

    // A decimal or a date is stored as an integer that is not its value, so it is refused and not misread.
    const bool means_itself = logical.is_none() || logical.is_int() || logical.is_null();
    if (!means_itself)
        refuse_type(name, logical.ToString());

    switch (physical) {
    case parquet::Type::BOOLEAN:
        return "bool";
    case parquet::Type::INT32:
        return is_unsigned(column) ? "uint32" : "int32";
    case parquet::Type::INT64:
        return is_unsigned(column) ? "uint64" : "int64";
    case parquet::Type::FLOAT:
        return "float32";
    case parquet::Type::DOUBLE:
        return "float64";
    default:
        refuse_type(name, parquet::TypeToString(physical));
    }
}

std::unique_ptr<parquet::ParquetFileReader> open_file(const char *path)
{
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_buffer_size(READ_BUFFER_BYTES);
    properties.set_page_checksum_verification(true);
    return parquet::ParquetFileReader::OpenFile(path, MAPS_MEMORY, properties);
}

int64_t count_rows(const parquet::FileMetaData &metadata)
{
    int64_t rows = 0;
    for (int group = 0; group < metadata.num_row_groups(); group++)
        rows += metadata.RowGroup(group)->num_rows();
    return rows;
}

cv_column *open_column(const char *path, const std::string &name, cv_text_sink texts, cv_column_info *info)
{
    auto column = std::make_unique<cv_column>();
    column->texts = texts;
    column->file = open_file(path);

    const parquet::FileMetaData &metadata = *column->file->metadata();
    column->index = find_column(*metadata.schema(), name);
    column->descriptor = metadata.schema()->Column(column->index);

    info->element = element_name(*column->descriptor, name);
    info->depth = column->descriptor->max_repetition_level();
    info->present = column->descriptor->max_definition_level();
    info->rows = count_rows(metadata);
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

int guarded_list(const char *path, cv_text_sink names, char *message)
{
    return guarded<int>(message, -1, [&] {
        list_columns(path, names);
        return 0;
    });
}

cv_column *guarded_open(const char *path, const char *name, cv_text_sink texts, cv_column_info *info, char *message)
{
    return guarded<cv_column *>(message, nullptr, [&] { return open_column(path, name, texts, info); });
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

extern "C" __attribute__((visibility("default"))) const cv_parquet_functions cv_parquet_functions_v1 = {
    .list = guarded_list,
    .open = guarded_open,
    .seek = guarded_seek,
    .read = guarded_read,
    .close = close_column,
};
