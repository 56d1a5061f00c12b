// The Parquet module: Apache Arrow's column reader behind a C interface. It holds one page of one column at a time.
#include "formats/parquet/column.h"

#include <arrow/util/float16.h>
#include <parquet/api/reader.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct cv_column {
    std::unique_ptr<parquet::ParquetFileReader> file;
    std::shared_ptr<parquet::RowGroupReader> group;
    std::shared_ptr<parquet::ColumnReader> reader;
    const parquet::ColumnDescriptor *descriptor = nullptr;
    int index = -1, next_group = 0;
    cv_text_sink texts{};
    std::vector<parquet::ByteArray> raw; // room for entries of any type
};

namespace
{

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

int list_columns(const char *path, cv_text_sink names, char *message)
{
    return guarded<int>(message, -1, [&] {
        auto metadata = parquet::ParquetFileReader::OpenFile(path, false)->metadata();
        for (int i = 0; i < metadata->num_columns(); i++) {
            const std::string &root = metadata->schema()->GetColumnRoot(i)->name();
            if (names.add(names.context, root.data(), root.size()) < 0)
                throw std::bad_alloc();
        }
        return 0;
    });
}

int find_column(const parquet::SchemaDescriptor &schema, const char *name)
{
    std::vector<int> matches;
    for (int i = 0; i < schema.num_columns(); i++)
        if (schema.GetColumnRoot(i)->name() == name)
            matches.push_back(i);
    if (matches.size() == 1)
        return matches[0];
    throw std::runtime_error("the column '" + std::string(name) + "' holds records or maps, not numbers");
}

bool is_unsigned(const parquet::ColumnDescriptor &column)
{
    const auto *integer = dynamic_cast<const parquet::IntLogicalType *>(column.logical_type().get());
    return integer && !integer->is_signed();
}

// A decimal or a date is stored as an integer that is not its value, so it is refused and not misread.
const char *element_name(const parquet::ColumnDescriptor &column, const std::string &name)
{
    const parquet::LogicalType &logical = *column.logical_type();
    if (logical.is_float16())
        return "float16";
    if (column.physical_type() == parquet::Type::BYTE_ARRAY && (logical.is_string() || logical.is_enum()))
        return "text";
    const bool is_bare = logical.is_none() || logical.is_int() || logical.is_null();
    switch (is_bare ? column.physical_type() : parquet::Type::UNDEFINED) {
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
        const std::string type = is_bare ? parquet::TypeToString(column.physical_type()) : logical.ToString();
        throw std::runtime_error("the column '" + name + "' holds " + type +
                                 ", not booleans, integers, floats or texts");
    }
}

cv_column *open_column(const char *path, const char *name, cv_text_sink texts, cv_column_info *info, char *message)
{
    return guarded<cv_column *>(message, nullptr, [&] {
        parquet::ReaderProperties properties;
        properties.enable_buffered_stream();
        properties.set_buffer_size(1 << 16);
        properties.set_page_checksum_verification(true);
        auto column = std::make_unique<cv_column>();
        column->texts = texts;
        column->file = parquet::ParquetFileReader::OpenFile(path, false, properties);
        const parquet::FileMetaData &metadata = *column->file->metadata();
        column->index = find_column(*metadata.schema(), name);
        const parquet::ColumnDescriptor *descriptor = column->descriptor = metadata.schema()->Column(column->index);
        *info = {0, descriptor->max_repetition_level(), descriptor->max_definition_level(),
                 element_name(*descriptor, metadata.schema()->GetColumnRoot(column->index)->name())};
        for (int i = 0; i < metadata.num_row_groups(); i++)
            info->rows += metadata.RowGroup(i)->num_rows();
        return column.release();
    });
}

int64_t seek_column(cv_column *column, int64_t row, char *message)
{
    return guarded<int64_t>(message, -1, [&] {
        const parquet::FileMetaData &metadata = *column->file->metadata();
        int64_t first = 0;
        column->reader.reset();
        for (column->next_group = 0; column->next_group < metadata.num_row_groups(); column->next_group++) {
            const int64_t rows = metadata.RowGroup(column->next_group)->num_rows();
            if (row < first + rows)
                break;
            first += rows;
        }
        return first;
    });
}

struct entries {
    int64_t most;
    float *values;
    int16_t *definitions, *repetitions;
};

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
    const int number =
        column.texts.add(column.texts.context, text.len ? reinterpret_cast<const char *>(text.ptr) : "", text.len);
    if (number < 0)
        throw std::runtime_error("the column has too many different texts");
    return static_cast<float>(number);
}

template <typename Reader> int64_t read_as(cv_column *column, entries out)
{
    column->raw.resize(out.most);
    auto *raw = reinterpret_cast<typename Reader::T *>(column->raw.data());
    int64_t present = 0;
    const int64_t count = static_cast<Reader *>(column->reader.get())
                              ->ReadBatch(out.most, out.definitions, out.repetitions, raw, &present);
    for (int64_t i = 0; i < present; i++)
        out.values[i] = value_of(*column, raw[i]);
    if (count == 0)
        throw std::runtime_error("a page holds fewer values than it claims");
    return count;
}

int64_t read_column(cv_column *column, int64_t most, float *values, int16_t *definitions, int16_t *repetitions,
                    char *message)
{
    return guarded<int64_t>(message, -1, [&]() -> int64_t {
        while (!column->reader || !column->reader->HasNext()) {
            column->reader.reset();
            if (column->next_group == column->file->metadata()->num_row_groups())
                return 0;
            column->group = column->file->RowGroup(column->next_group++);
            if (column->group->metadata()->num_rows() > 0)
                column->reader = column->group->Column(column->index);
        }
        const entries out{most, values, definitions, repetitions};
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
    });
}

void close_column(cv_column *column)
{
    delete column;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const cv_parquet_functions cv_parquet_functions_v1 = {
    list_columns, open_column, seek_column, read_column, close_column};
