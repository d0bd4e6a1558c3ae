#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "bindings/bindings.hpp"
#include "csv/sample.hpp"
#include "csv/text_source.hpp"

namespace gramfit {
namespace {

using namespace csv;

class PythonStream final : public ByteStream {
 public:
  explicit PythonStream(py::object stream) : stream_(hold(std::move(stream))) {}

  Index read(char* into, Index size) override {
    const py::gil_scoped_acquire gil;
    try {
      const py::bytes bytes = stream_->attr("read")(size);
      consumed_ = stream_->attr("consumed").cast<Index>();
      return static_cast<Index>(std::string_view(bytes).copy(into, size));
    } catch (const py::error_already_set& error) {
      if (!error.matches(PyExc_EOFError)) throw;
      throw ReadError(py::str(error.value()));
    }
  }

  Index consumed() const override { return consumed_; }

 private:
  std::shared_ptr<py::object> stream_;
  Index consumed_ = 0;
};

template <typename Enum>
Enum choose(const std::string& name, std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

// Bytes that are not UTF-8 stay recognisable, as lone surrogates.
py::str decode(std::string_view text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

void bind_formats(py::module_& module) {
  using Strings = std::vector<std::string>;
  py::class_<ColumnFormat>(module, "ColumnFormat", py::module_local())
      .def(py::init([](std::string name, Index position, const std::string& kind,
                       const std::string& role, Strings patterns, Strings rivals,
                       std::string doubtful_word, Index doubtful_line) {
        return ColumnFormat{std::move(name),
                            position,
                            choose<Kind>(kind, {"number", "text", "boolean", "date"}),
                            choose<Role>(role, {"number", "level", "verbatim"}),
                            {std::move(patterns), std::move(rivals)},
                            std::move(doubtful_word),
                            doubtful_line};
      }));
  py::class_<NumberFormat>(module, "NumberFormat", py::module_local())
      .def(py::init<>())
      .def_readwrite("decimals", &NumberFormat::decimals)
      .def_readwrite("thousands", &NumberFormat::thousands)
      .def_readwrite("is_settled", &NumberFormat::is_settled);
  py::class_<Format>(module, "Format", py::module_local())
      .def(py::init<>())
      .def_readwrite("name", &Format::name)
      .def_readwrite("separator", &Format::separator)
      .def_readwrite("fields", &Format::fields)
      .def_readwrite("first_line", &Format::first_line)
      .def_readwrite("columns", &Format::columns)
      .def_readwrite("numbers", &Format::numbers)
      .def_readwrite("missing_values", &Format::missing_values)
      .def_readwrite("missing_texts", &Format::missing_texts)
      .def_readwrite("quotes_protect_text", &Format::quotes_protect_text);
}

void bind_sample(py::module_& module) {
  py::class_<Sample>(module, "Sample", py::module_local())
      .def(py::init<std::string_view, char, Index>())
      .def("widths",
           [](const Sample& sample) {
             py::list widths;
             for (const Sample::Row& row : sample.rows()) widths.append(row.fields.size());
             return widths;
           })
      .def("span",
           [](const Sample& sample, std::size_t row) {
             return std::pair(sample.rows().at(row).offset, sample.rows().at(row).end);
           })
      .def("row",
           [](const Sample& sample, std::size_t row) {
             py::list texts;
             for (const auto field : sample.rows().at(row).fields) {
               texts.append(decode(trim(text_of(field))));
             }
             return texts;
           })
      .def("column",
           [](const Sample& sample, Index position, bool words_only) {
             py::list texts;
             for (const auto text : sample.column(position, words_only)) texts.append(decode(text));
             return texts;
           })
      .def("decimal_votes", &Sample::decimal_votes);
}

}  // namespace

void bind_csv(py::module_& module) {
  py::module_ csv = module.def_submodule("csv");
  csv.attr("longest_record") = longest_record;
  csv.attr("most_fields") = most_fields;
  bind_formats(csv);
  bind_sample(csv);
  csv.def("count_dates",
          [](const std::vector<std::string>& texts, const std::vector<std::string>& patterns) {
            const DateFormat format = {patterns, {}};
            return std::ranges::count_if(texts, [&](const std::string& text) {
              return parse_date(text, format).has_value();
            });
          });
  csv.def("file_source",
          [](const std::filesystem::path& path, Index offset, Index size, const Format& format,
             Index block_bytes) -> std::shared_ptr<Source> {
            return std::make_shared<TextSource>(open_file(path, offset, size), format, block_bytes);
          });
  csv.def(
      "stream_source",
      [](py::object stream, const Format& format, Index block_bytes) -> std::shared_ptr<Source> {
        return std::make_shared<TextSource>(std::make_unique<PythonStream>(std::move(stream)),
                                            format, block_bytes);
      });
}

}  // namespace gramfit
