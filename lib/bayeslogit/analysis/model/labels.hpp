#pragma once

#include <map>
#include "bayeslogit/data/design/encoding.hpp"
#include "bayeslogit/data/table/cells/codebook.hpp"
#include "bayeslogit/support/base/message.hpp"
#include "bayeslogit/support/parallel/context.hpp"

namespace bayeslogit {

// The words that a reader knows columns and levels by. Whatever has no label keeps its own name.
class Labels {
 public:
  Labels() = default;
  // Reads a table with the columns column, level and label, and perhaps unit and step. A row with no level is about the
  // column itself.
  Labels(const std::string& path, const Context& context);
  // A column that has no label here takes the one that its file gave it, unless another column has that too.
  Labels with_defaults(std::span<const CodebookEntry> codebook) const;

  std::string column(const std::string& name) const;
  // "Age (years)"
  std::string column_with_unit(const std::string& name) const;
  // A level, or a number as text.
  std::string value(const std::string& column, const std::string& text) const;
  // "10 years"
  std::string amount(const std::string& column, const std::string& number) const;
  std::optional<double> step(const std::string& column) const;
  bool has_value(const std::string& column, const std::string& text) const;

  std::string variable(const Encoding& encoding, std::size_t variable) const;
  std::string term(const Encoding& encoding, std::size_t term) const;

  // Notes the labels that match none of these columns and their levels, and steps that cannot be used.
  void note_unused(std::span<const InputColumn> columns, Notes& notes) const;

 private:
  struct Entry {
    std::string label;
    std::string unit;
    std::optional<double> step;
    std::map<std::string, std::string> values;
  };

  const Entry& entry(const std::string& column) const;

  std::string path_;
  std::map<std::string, Entry> entries_;
};

}  // namespace bayeslogit
