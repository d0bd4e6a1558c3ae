// Delimited text as a source, and the evidence from which Python works out its format.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <limits>

#include "bindings/bindings.hpp"
#include "csv/sample.hpp"
#include "csv/text_source.hpp"
#include "csv/values.hpp"

namespace gramfit {
namespace {

using namespace csv;
using Strings = std::vector<std::string>;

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
Enum choose(const std::string& name, std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

py::str decode(std::string_view text, const char* errors = "replace") {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), errors);
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

py::tuple parse_texts(const std::vector<std::string_view>& texts, const ColumnFormat& column,
                      const MissingFormat& missing) {
  py::array_t<double> values(std::ssize(texts));
  double* out = values.mutable_data();
  const py::dict faults;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto value = value_of(texts[i], column, missing);
    out[i] = value.value_or(std::numeric_limits<double>::quiet_NaN());
    if (!value) faults[py::int_(i)] = decode(explain(texts[i], column));
  }
  return py::make_tuple(values, faults);
}

// The labels, None where missing, and the positions of the words and of the faults among them.
py::tuple label_texts(const std::vector<std::string_view>& texts, const ColumnFormat& column,
                      const MissingFormat& missing) {
  py::list labels;
  py::list words;
  const py::dict faults;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const Label label = label_of(texts[i], column, missing);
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

void bind_formats(py::module_& module) {
  py::class_<ColumnFormat>(module, "ColumnFormat", py::module_local())
      .def(py::init(
          [](std::string name, Index position, const std::string& kind, const std::string& role) {
            return ColumnFormat{std::move(name), position,
                                choose<Kind>(kind, {"number", "text", "boolean", "date"}),
                                choose<Role>(role, {"number", "level", "verbatim"})};
          }))
      .def("set_numbers",
           [](ColumnFormat& column, std::string decimals, std::string thousands, bool is_settled) {
             if (decimals.empty()) throw py::value_error("a decimal mark is needed");
             column.numbers = {std::move(decimals), std::move(thousands), is_settled};
           })
      .def("set_dates",
           [](ColumnFormat& column, Strings patterns, Strings rivals) {
             column.dates = {std::move(patterns), std::move(rivals)};
           })
      .def("set_unicode_form", set_unicode_form)
      .def_readwrite("strict_in", &ColumnFormat::strict_in)
      .def_readwrite("doubtful_word", &ColumnFormat::doubtful_word)
      .def_readwrite("doubtful_line", &ColumnFormat::doubtful_line);
  py::class_<MissingFormat>(module, "MissingFormat", py::module_local())
      .def(py::init<Strings, Strings, bool>());
  py::class_<Format>(module, "Format", py::module_local())
      .def(py::init<std::string, char, Index, Index, std::vector<ColumnFormat>, MissingFormat>());
}

void bind_sample(py::module_& module) {
  py::class_<Sample>(module, "Sample", py::module_local())
      .def(py::init<std::string_view, char, Index>())
      .def("__len__", [](const Sample& sample) { return sample.rows().size(); })
      .def("shapes",
           [](const Sample& sample, const Strings& markers) {
             Strings shapes;
             for (const auto& row : sample.rows()) shapes.push_back(sample.shape(row, markers));
             return shapes;
           })
      .def("span",
           [](const Sample& sample, std::size_t row) {
             return std::pair(sample.rows().at(row).offset, sample.rows().at(row).end);
           })
      .def("row",
           [](const Sample& sample, std::size_t row) {
             py::list texts;
             for (const auto field : sample.fields(sample.rows().at(row))) {
               texts.append(decode(trim(text_of(field)), "surrogateescape"));
             }
             return texts;
           })
      .def(
          "column",
          [](const Sample& sample, Index position) {
            py::list texts;
            for (const auto& row : sample.rows()) {
              texts.append(decode(position < row.fields ? bare(sample.fields(row)[position]) : ""));
            }
            return texts;
          })
      .def("tally", &Sample::tally);
}

Tally tally_texts(const std::vector<std::string_view>& texts, const std::vector<Index>& counts) {
  Tally tally;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    tally.add(bare(texts[i]), counts.empty() ? 1 : counts.at(i));
  }
  return tally;
}

void bind_tally(py::module_& module) {
  py::class_<WordCounts>(module, "WordCounts", py::module_local())
      .def_readonly("distinct", &WordCounts::distinct)
      .def_property_readonly("first", [](const WordCounts& counts) { return decode(counts.first); })
      .def_readonly("are_booleans", &WordCounts::are_booleans)
      .def_readonly("dates", &WordCounts::dates)
      .def_readonly("amounts", &WordCounts::amounts)
      .def_readonly("amount_rows", &WordCounts::amount_rows)
      .def_readonly("others", &WordCounts::others)
      .def_readonly("other_rows", &WordCounts::other_rows);
  py::class_<Tally>(module, "Tally", py::module_local())
      .def(py::init(&tally_texts), py::arg("texts") = py::tuple(), py::arg("counts") = py::tuple())
      .def_readonly("numbers", &Tally::numbers)
      .def_readonly("points", &Tally::points)
      .def_readonly("commas", &Tally::commas)
      .def_readonly("points_in_doubt", &Tally::points_in_doubt)
      .def_readonly("commas_in_doubt", &Tally::commas_in_doubt)
      .def_readonly("formatted", &Tally::formatted)
      .def_property_readonly(
          "has_decimal_marks",
          [](const Tally& tally) {
            return tally.points + tally.commas + tally.points_in_doubt + tally.commas_in_doubt > 0;
          })
      .def_property_readonly("distinct_numbers",
                             [](const Tally& tally) { return tally.distinct_numbers.size(); })
      .def_property_readonly("distinct_words",
                             [](const Tally& tally) { return tally.words.size(); })
      .def("words",
           [](const Tally& tally) {
             py::list words;
             for (const std::string& word : tally.words.labels()) words.append(decode(word));
             return words;
           })
      .def("merge", &Tally::merge)
      .def("count_words", [](const Tally& tally, const Strings& markers, Strings date_patterns) {
        return tally.count_words(markers, {std::move(date_patterns), {}});
      });
  module.def("tally_next_part", [](Source& source) -> std::optional<Tally> {
    const py::gil_scoped_release released;
    Tally tally;
    if (!tally_next_part(source, tally)) return {};
    return tally;
  });
}

void bind_values(py::module_& module) {
  module.def("count_dates", [](const std::vector<std::string_view>& texts, Strings patterns) {
    const DateFormat format = {std::move(patterns), {}};
    return std::ranges::count_if(
        texts, [&](std::string_view text) { return parse_date(text, format).has_value(); });
  });
  module.def("parse", parse_texts);
  module.def("label", label_texts);
}

}  // namespace

void bind_csv(py::module_& module) {
  py::module_ csv = module.def_submodule("csv");
  csv.attr("longest_record") = longest_record;
  csv.attr("most_fields") = most_fields;
  py::register_local_exception_translator(translate_codes_are_text);
  bind_formats(csv);
  bind_tally(csv);
  bind_sample(csv);
  bind_values(csv);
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
