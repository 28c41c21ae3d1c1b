\name{predict.bayeslogit}
\alias{predict.bayeslogit}
\alias{fitted.bayeslogit}
\alias{residuals.bayeslogit}
\title{Predictions and Residuals}
\description{
Gives each row's probability, averaged over the posterior. A row that lacks a value gets \code{NA}. A level or a group
that training did not see gets its effect from the prior, with a note.
}
\usage{
\method{predict}{bayeslogit}(object, newdata = NULL, type = c("response", "link", "class"),
        interval = FALSE, level = 0.95, ...)
\method{fitted}{bayeslogit}(object, ...)
\method{residuals}{bayeslogit}(object, type = c("response", "pearson"), ...)
}
\arguments{
\item{object}{A fit.}
\item{newdata}{A data frame. By default, the rows that the fit used.}
\item{type}{For \code{predict}, the probability, the log-odds or the most probable class. Unlike that of \code{glm}, the
  default is the probability. For \code{residuals}, the outcome less its probability, or that difference over its
  standard deviation.}
\item{interval}{Whether to add credible intervals.}
\item{level}{The probability that an interval holds.}
\item{...}{Options from \code{bayeslogit_options("predict")}. \code{population = TRUE} takes each row as one of a new
  group.}
}
\value{
A vector, or a matrix with a column for each grade or class. With \code{interval}, a data frame of \code{p},
\code{p_lower} and \code{p_upper}.
}
\examples{
fit <- bayeslogit(case ~ spontaneous + induced, data = infert)
predict(fit, data.frame(spontaneous = 0:2, induced = 0), interval = TRUE)
head(residuals(fit))
}
