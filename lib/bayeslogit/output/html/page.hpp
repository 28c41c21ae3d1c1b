#pragma once

#include "bayeslogit/analysis/report/findings.hpp"

namespace bayeslogit::html {

struct PageOptions {
  std::string title;  // empty: one is made from the outcome
  std::string version;
  std::vector<std::string> command;  // the words that write this report
  std::vector<std::string> paths;    // of the files that it names, other than models and data
};

// A figure as SVG, or a table as CSV. No text of the user's goes into its name.
struct SavedFile {
  std::string name;
  std::string content;
};

struct Page {
  std::string html;
  std::vector<SavedFile> files;
};

Page report_page(const Findings& findings, const Labels& given, const PageOptions& options);

// Fails now if a report could not be written there, or would replace a file that is not a report.
void require_report_destination(const std::string& path, bool force);

}  // namespace bayeslogit::html
