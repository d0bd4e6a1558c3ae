// Delimited text as a source, and the texts of frames read by the same rules.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <array>
#include <limits>

#include "bindings/bindings.hpp"
#include "columns/recoding.hpp"
#include "csv/sniffer.hpp"
#include "csv/text_source.hpp"
#include "csv/values.hpp"

namespace gramfit {
namespace {

using namespace csv;
using Strings = std::vector<std::string>;
using Views = std::vector<std::string_view>;

constexpr std::array<std::string_view, 4> kind_names = {"number", "text", "boolean", "date"};
constexpr std::array<std::string_view, 3> role_names = {"number", "level", "verbatim"};

// Reads an iterator of pairs: some bytes, and how much of the file has been used up.
class PythonStream final : public ByteStream {
 public:
  explicit PythonStream(py::iterator chunks)
      : chunks_(hold(std::move(chunks))), chunk_(hold(py::none())) {}

  Index read(char* into, Index size) override {
    while (rest_.empty()) {
      if (!fetch()) return 0;
    }
    const std::size_t count = rest_.copy(into, size);
    rest_.remove_prefix(count);
    return static_cast<Index>(count);
  }

  Index consumed() const override { return consumed_; }

 private:
  bool fetch() {
    const py::gil_scoped_acquire gil;
    *chunk_ = py::reinterpret_steal<py::object>(PyIter_Next(chunks_->ptr()));
    if (PyErr_Occurred() != nullptr) {
      if (PyErr_ExceptionMatches(PyExc_EOFError) == 0) throw py::error_already_set();
      throw ReadError(py::str(py::error_already_set().value()));
    }
    if (!*chunk_) return false;
    const auto pair = chunk_->cast<py::tuple>();
    rest_ = std::string_view(pair[0].cast<py::bytes>());
    consumed_ = pair[1].cast<Index>();
    return true;
  }

  std::shared_ptr<py::object> chunks_;
  std::shared_ptr<py::object> chunk_;
  std::string_view rest_;
  Index consumed_ = 0;
};

template <typename Enum>
Enum choose(const py::handle& name, std::span<const std::string_view> names) {
  return static_cast<Enum>(std::ranges::find(names, name.cast<std::string>()) - names.begin());
}

py::str decode(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

py::tuple as_tuple(const Finding& found) {
  const auto name = [](Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); };
  return py::make_tuple(name(found.kind), name(found.category_kind), found.is_doubtful,
                        found.has_zone, decode(found.unit));
}

Options text_options(std::optional<char> separator, std::optional<char> decimal,
                     std::string thousands, std::optional<bool> header,
                     std::optional<Index> skip_rows, std::optional<std::string> date_format,
                     const std::optional<Strings>& na_values, std::optional<Index> most_rows) {
  Options options = {separator, decimal,   std::move(thousands),
                     header,    skip_rows, std::move(date_format),
                     most_rows};
  if (na_values) options.missing = {*na_values, *na_values, false};
  return options;
}

py::tuple parse_texts(const Views& texts, const py::str& kind, const Options& options,
                      const Views& examples, const std::string& unit) {
  const auto column =
      format_of_texts(texts, choose<Kind>(kind, kind_names), options, examples, unit);
  py::array_t<double> values(std::ssize(texts));
  double* out = values.mutable_data();
  const py::dict faults;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto value = value_of(texts[i], column, options.missing);
    out[i] = value.value_or(std::numeric_limits<double>::quiet_NaN());
    if (!value) faults[py::int_(i)] = decode(explain(texts[i], column));
  }
  return py::make_tuple(values, faults);
}

// The labels, None where missing, and the positions of the words and of the faults among them.
py::tuple label_texts(const Views& texts, const py::str& kind, const Options& options,
                      const Views& examples) {
  const auto column = format_of_texts(texts, choose<Kind>(kind, kind_names), options, examples);
  py::list labels;
  py::list words;
  const py::dict faults;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const Label label = label_of(texts[i], column, options.missing);
    labels.append(label.state == Label::State::missing ? py::object(py::none())
                                                       : decode(label.text));
    if (label.state == Label::State::word) words.append(i);
    if (label.state == Label::State::bad) faults[py::int_(i)] = decode(explain(texts[i], column));
  }
  return py::make_tuple(labels, words, faults);
}

void set_unicode_form(ColumnFormat& column, const std::string& form) {
  // Combining marks start at U+0300.
  column.first_unstable = form == "NFC" ? 0xcc : 0x80;
  column.normalize = [form](std::span<std::string* const> labels) {
    const py::gil_scoped_acquire gil;
    const py::object normalize = py::module_::import("unicodedata").attr("normalize");
    const py::str name(form);
    for (std::string* label : labels) *label = normalize(name, *label).cast<std::string>();
  };
}

void translate_codes_are_text(std::exception_ptr raised) {
  try {
    std::rethrow_exception(std::move(raised));
  } catch (const CodesAreText& error) {
    py::set_error(py::module_::import("gramfit.data.base").attr("CodesAreText"),
                  py::make_tuple(decode(error.file), error.column, decode(error.what())));
  }
}

py::tuple kind_in_frame(const py::iterable& stretches, const Options& options) {
  KindInFrame kind(options);
  for (const py::handle stretch : stretches) {
    const auto pair = stretch.cast<py::tuple>();
    const auto codes = pair[0].cast<py::array_t<std::int32_t, py::array::c_style>>();
    const auto texts = pair[1].cast<Views>();
    if (kind.add(texts, count_codes(std::span(codes.data(), codes.size()), std::ssize(texts))))
      break;
  }
  return as_tuple(kind.finding());
}

std::unique_ptr<Sniffer> make_sniffer(py::function look, std::string name, bool rereadable,
                                      const Options& options, Index look_ahead) {
  const auto open = [look = std::move(look)](Index offset, Index chunk_bytes) {
    return std::make_unique<PythonStream>(py::iter(look(offset, chunk_bytes)));
  };
  return std::make_unique<Sniffer>(Content{std::move(name), rereadable, open}, options, look_ahead);
}

Format format_of_inputs(Sniffer& sniffer, const py::sequence& inputs,
                        const std::vector<Index>& positions) {
  std::vector<ColumnFormat> columns;
  for (const py::object input : inputs) {
    ColumnFormat column = {input.attr("name").cast<std::string>(), positions.at(columns.size()),
                           choose<Kind>(input.attr("kind"), kind_names),
                           choose<Role>(input.attr("role"), role_names)};
    column.unit = input.attr("unit").cast<std::string>();
    const auto spelling = input.attr("spelling").cast<std::string>();
    if (column.role == Role::level && spelling != "version1") set_unicode_form(column, spelling);
    if (column.role != Role::verbatim && input.attr("is_strict").cast<bool>()) {
      column.strict_in = sniffer.name();
    }
    columns.push_back(std::move(column));
  }
  return sniffer.format(std::move(columns));
}

void bind_sniffer(py::module_& module) {
  const py::class_<Format> format(module, "Format", py::module_local());
  py::class_<Sniffer>(module, "Sniffer", py::module_local())
      .def(py::init(&make_sniffer))
      .def_property_readonly("offset", [](const Sniffer& self) { return self.layout().offset; })
      .def_property_readonly("rows",
                             [](const Sniffer& self) {
                               const auto& rows = self.layout().rows;
                               return rows ? py::object(py::bytes(*rows)) : py::none();
                             })
      .def("passed_over",
           [](const Sniffer& self) {
             const auto& layout = self.layout();
             return py::make_tuple(decode(layout.above), decode(layout.below),
                                   decode(*layout.end.footer));
           })
      .def("columns", &Sniffer::columns)
      .def("find_kind",
           [](Sniffer& self, Index position) { return as_tuple(self.find_kind(position)); })
      .def("declare_category", &Sniffer::declare_category)
      .def("has_late_word", &Sniffer::has_late_word)
      .def("format", format_of_inputs);
}

}  // namespace

void bind_csv(py::module_& module) {
  py::module_ csv = module.def_submodule("csv");
  csv.attr("longest_record") = longest_record;
  csv.attr("most_fields") = most_fields;
  py::register_local_exception_translator(translate_codes_are_text);
  py::class_<Options>(csv, "Options", py::module_local())
      .def(py::init(&text_options))
      .def_property_readonly("missing_numbers",
                             [](const Options& options) { return options.missing.numbers; });
  bind_sniffer(csv);
  csv.def("parse", parse_texts);
  csv.def("label", label_texts);
  csv.def("kind_in_frame", kind_in_frame);
  csv.def("kind_of_distinct",
          [](const Views& values) { return as_tuple(kind_of_distinct(values)); });
  csv.def("file_source",
          [](const std::filesystem::path& path, Index offset, Index size, Format format,
             Index block_bytes) -> std::shared_ptr<Source> {
            return std::make_shared<TextSource>(open_file(path, offset, size), std::move(format),
                                                block_bytes);
          });
  csv.def("stream_source",
          [](py::iterator chunks, Format format, Index block_bytes) -> std::shared_ptr<Source> {
            return std::make_shared<TextSource>(std::make_unique<PythonStream>(std::move(chunks)),
                                                std::move(format), block_bytes);
          });
}

}  // namespace gramfit
