\name{bayeslogit}
\alias{bayeslogit}
\alias{bayeslogit-package}
\alias{bayeslogit_options}
\alias{update.bayeslogit}
\title{Fit a Bayesian Logistic Regression}
\description{
Fits a binary, ordinal, multinomial or matched outcome, with any group terms. It starts with the Laplace
approximation, checks it, and goes on to a more accurate method if it must.
}
\usage{
bayeslogit(formula, data, family = NULL, weights, subset, offset, ...)

\method{update}{bayeslogit}(object, formula., ..., newdata = NULL, evaluate = TRUE)

bayeslogit_options(command = "train")
}
\arguments{
\item{formula}{A formula, as for \code{glm} or lme4's \code{glmer}.}
\item{data}{A data frame, a design from \code{survey::svydesign}, or the imputations from \code{mice::mice}.}
\item{family}{\code{binomial()} with the link logit, probit or cloglog, or else \code{"ordinal"} or
  \code{"multinomial"}. By default an ordered factor with three or more levels is ordinal, and all else is binomial.}
\item{weights}{How many times each row counts or, if the outcome is a proportion, its number of trials. For a survey's
  weights, use \code{sampling_weights} or a design.}
\item{subset}{The rows to use. Like \code{weights} and \code{offset}, it is evaluated in \code{data}.}
\item{offset}{A number that is added to each row's log-odds.}
\item{...}{Any option that \code{bayeslogit_options()} lists, such as \code{prior}, \code{method}, \code{missing} or
  \code{cluster}. For \code{update}, the arguments to change or, with \code{newdata}, those of
  \code{bayeslogit_options("update")}.}
\item{object}{A fit.}
\item{formula.}{Changes to the formula, as in \code{. ~ . + age}.}
\item{newdata}{More rows. The posterior so far becomes their prior, so the earlier rows are not fitted again.}
\item{evaluate}{If \code{FALSE}, the new call is returned and not run.}
\item{command}{\code{"train"} for \code{bayeslogit}, or the name of another function, such as \code{"effects"}.}
}
\section{Columns}{
A factor keeps the order of its levels, and its first is the reference, even if it is ordered. The event of a factor
with two levels is its second, unless \code{positive} names the other. Dates, times and durations count in days. A
labelled column from haven is a factor if all its values have labels, and is otherwise numeric. Rows that lack a value
are dropped with a note, unless \code{missing} says otherwise.
}
\section{Formulas}{
The library itself computes \code{I()} of arithmetic and conditions, \code{log}, \code{log2}, \code{log10}, \code{exp},
\code{sqrt}, \code{abs}, \code{is.na}, \code{factor}, \code{offset}, \code{strata} for matched sets, \code{poly} (whose
coefficients are those of raw powers), \code{s} for a penalised spline, \code{spline} for a natural one, and
\code{bins(x, 40, 60)}. An interaction brings its lower-order terms with it.

R computes any other function. What that learns from the training rows is kept for \code{predict}: the knots of
\code{ns(x, 3)}, say, or the mean in \code{I(x - mean(x))}. If a term cannot be repeated for new rows, as with
\code{rank(x)} or \code{cut(x, 3)}, then \code{predict} says so. \code{\link[=effects.bayeslogit]{effects}} can move a
column only through the library's functions.
}
\section{Priors}{
By default an odds ratio lies between 1/19 and 19 with 95\% probability, for 2 standard deviations of a number or
between two levels. The data widen that prior if they call for it. Other priors are written as text: \code{"normal(0,
2.5)"}, \code{"t(7)"} or \code{"flat"} for the whole model, and \code{c(smoke = "or(1.2, 3.5)")} for one term.
}
\section{Surveys and imputations}{
A design gives its weights, its strata and its first stage's clusters, and \code{subset} defines a domain. A finite
population correction and the gain from calibration are not applied, and a note says so. Replicate weights and two-phase
designs are refused. Imputations are pooled by Rubin's rules, and the rows of such a fit are those of
\code{mice::complete(data, "long")}. Row numbers in \code{subset} choose the same rows of each imputation.
}
\section{Conditions}{
A note is a message of class \code{bayeslogit_note}, and an error has the class \code{bayeslogit_error}. A long fit can
be interrupted.
}
\value{
A fit of class \code{bayeslogit}, which \code{saveRDS} can save. \code{bayeslogit_options} gives a data frame of each
option's name, value and meaning.
}
\seealso{
\code{\link{summary.bayeslogit}}, \code{\link{predict.bayeslogit}}, \code{\link{evidence}}, \code{\link{loo}},
\code{\link{as.matrix.bayeslogit}}, \code{\link{read_model}}, and \code{vignette("bayeslogit")}.
}
\examples{
fit <- bayeslogit(case ~ spontaneous + induced + education, data = infert)
fit
update(fit, . ~ . - education, prior = c(induced = "or(0.5, 4)"))

# Counts of events, and matched sets
bayeslogit(cbind(ncases, ncontrols) ~ agegp + alcgp, data = esoph)
bayeslogit(case ~ spontaneous + induced + strata(stratum), data = infert)

head(bayeslogit_options())
}
