\name{evidence}
\alias{evidence}
\alias{evaluate}
\alias{diagnose}
\alias{estimate}
\alias{effects.bayeslogit}
\alias{risks}
\alias{report}
\title{Questions About a Fit}
\description{
\describe{
\item{\code{evidence}}{tests one fit's terms, or compares several fits, by Bayes factors and leave-one-out. With
  \code{search = TRUE} it compares every subset of the terms, and \code{average = TRUE} then adds their average as
  \code{$fit}.}
\item{\code{evaluate}}{shows how well the probabilities of one or more fits match the outcomes of new rows.}
\item{\code{diagnose}}{tests whether the model fits its rows, and says what to change if it does not.}
\item{\code{effects}}{gives the average change in probability when a column moves.}
\item{\code{risks}}{gives average probabilities: in subgroups, with columns set, or over other rows.}
\item{\code{estimate}}{gives the posterior of any function of the parameters.}
\item{\code{report}}{writes one HTML page, with figures, on a fit or on a comparison of several.}
}
}
\usage{
evidence(...)
evaluate(..., newdata = NULL)
diagnose(fit, ...)
\method{effects}{bayeslogit}(object, ...)
risks(fit, ...)
estimate(fit, ...)
report(..., output = NULL)
}
\arguments{
\item{fit, object}{A fit.}
\item{newdata}{A data frame that holds the outcome too. It may be given without its name.}
\item{output}{The name of the page's file, which may also be given without its name. By default it is a temporary
  file, which an interactive session opens.}
\item{...}{Where there is no \code{fit}, one or more fits. Then any options that
  \code{\link{bayeslogit_options}} lists for that command. \code{by} may be a formula, \code{at} a named list, and
  \code{over} a data frame.

  \code{effects} also takes the columns to move: \code{"smoke"}, a step such as \code{age = 10}, or two values such as
  \code{drug = c("placebo", "active")}. \code{estimate} takes named formulas of the coefficients.}
}
\value{
A list of figures and data frames, which prints as a summary. \code{as.data.frame} gives its main table, and \code{plot}
draws that table's intervals. \code{report} returns the name of its file.
}
\examples{
small <- bayeslogit(case ~ spontaneous, data = infert)
large <- update(small, . ~ . + induced + education)
evidence(large)
evidence(small, large)
diagnose(large)

effects(large, spontaneous = 1, by = ~ education)
as.data.frame(risks(large, at = list(induced = 0:2)))
estimate(large, ratio = ~ spontaneous / induced)

odd <- seq(1, nrow(infert), by = 2)
evaluate(update(large, data = infert[odd, ]), infert[-odd, ])
report(small, tempfile(fileext = ".html"))
}
