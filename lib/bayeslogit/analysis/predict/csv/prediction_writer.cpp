#include "bayeslogit/analysis/predict/csv/prediction_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bayeslogit/support/base/lists.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {

std::string PredictionWriter::header(std::span<const std::string> kept_names, Notes& notes) const {
  const bool has_classes = shared.model.response.has_classes();
  std::vector<std::string> ours;
  for (const char* name : {"p", "p_lower", "p_upper"}) {
    if (!has_classes) ours.emplace_back(name);
    for (const std::string& label : shared.model.response.shown_classes)
      ours.push_back(fmt::format("{}[{}]", name, label));
  }
  if (has_classes) ours.emplace_back("class");
  ours.emplace_back("note");
  if (threshold) ours.emplace_back("class");
  if (residuals) std::ranges::copy(RowResiduals::names_of(shared.model.response), std::back_inserter(ours));
  for (Index s = 1; s <= draws; ++s) ours.push_back(fmt::format("draw_{}", s));
  std::string text;
  for (const std::string& name : kept_names) {
    std::string shown = name;
    if (contains(ours, name)) {
      while (contains(kept_names, shown)) shown.insert(0, "input_");
      notes.push_back(
          message("the kept column {} is written as {}, since the output has its own.", quote(name), quote(shown)));
    }
    append_text_cell(text, shown, guards);
    text += ',';
  }
  for (const std::string& name : ours) {
    append_text_cell(text, name, guards);
    text += &name == &ours.back() ? '\n' : ',';
  }
  return text;
}

void PredictionWriter::append_text(std::string_view text, std::string& out, RemarkCounts& counts) const {
  counts.guarded_cells += append_text_cell(out, text, guards) ? 1 : 0;
}

void PredictionWriter::append_kept(const Cells& cells, std::size_t row, std::string& out, RemarkCounts& counts) const {
  for (const std::size_t position : kept) {
    append_text(cells.cell(row, position), out, counts);
    out += ',';
  }
}

std::string PredictionWriter::note_of(std::span<const RowRemark> remarks, RemarkCounts& counts) const {
  std::string note;
  constexpr int most_named = 50;  // of one kind; a spreadsheet's cell could not hold thousands
  std::array<int, remark_names.size()> seen{};
  for (const RowRemark& remark : remarks) {
    const auto kind = static_cast<std::size_t>(remark.kind);
    if (const int before = seen[kind]++; before <= most_named) {
      note += fmt::format("{}{}:{}", note.empty() ? "" : ";", remark_names[kind],
                          before < most_named ? shared.name_of(remark.input) : "(more)");
    }
    counts.add(remark);
  }
  return note;
}

void PredictionWriter::append_row(const Cells& cells, std::size_t row, const Scorer& scorer, std::size_t n,
                                  std::span<const RowRemark> remarks, std::string& out, RemarkCounts& counts) const {
  append_kept(cells, row, out, counts);
  const Response& response = shared.model.response;
  const Predictions& predictions = scorer.predictions();
  const auto at = static_cast<Index>(n);
  const bool scored = !std::isnan(predictions.p(at, 0));
  for (const Matrix* values : {&predictions.p, &predictions.lower, &predictions.upper}) {
    for (const Index k : shared.shown_columns) {
      if (scored) append_probability(out, k < 0 ? 0 : (*values)(at, k));
      out += ',';
    }
  }
  if (response.has_classes()) {
    Index likeliest = 0;
    predictions.p.row(at).maxCoeff(&likeliest);
    if (scored) append_text(response.classes[likeliest], out, counts);
    out += ',';
  }
  if (!remarks.empty()) append_text(note_of(remarks, counts), out, counts);
  if (threshold) {
    out += ',';
    if (scored) append_text(predictions.p(at, 0) >= *threshold ? response.positive : response.negative, out, counts);
  }
  if (residuals) {
    for (const double value : residuals->of(cells, row, scorer, n))
      out += std::isnan(value) ? "," : fmt::format(",{:.6g}", value);
  }
  for (Index s = 0; s < draws; ++s) {
    out += ',';
    if (scored) append_probability(out, scorer.drawn()(s, at));
  }
  out += '\n';
}

}  // namespace bayeslogit
