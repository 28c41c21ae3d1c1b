#pragma once

#include "bayeslogit/services/report.hpp"

namespace bayeslogit::html {

// `command` is the words that write this report.
std::string report_page(const Findings& findings, const std::string& version, const std::vector<std::string>& command);

// Fails now if a report could not be written there, or would replace a file that is not a report.
void require_report_destination(const std::string& path, bool force);

}  // namespace bayeslogit::html
