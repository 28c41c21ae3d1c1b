\name{read_model}
\alias{read_model}
\alias{write_model}
\title{Share a Model With the Program}
\description{
Reads and writes the model files of the \command{bayeslogit} program and of its C++ and Python interfaces. A file holds
neither rows nor R code. To keep a whole fit for R, use \code{saveRDS}.
}
\usage{
read_model(file, data = NULL)
write_model(fit, file, force = FALSE)
}
\arguments{
\item{file}{The name of a file.}
\item{data}{The training rows, which \code{fitted} and \code{residuals} need. Without them, \code{\link{evidence}} and
  its kin read the file that the program was trained on.}
\item{fit}{A fit.}
\item{force}{Whether to replace a file that is not a model.}
}
\value{
A fit.
}
\examples{
file <- tempfile(fileext = ".json")
write_model(bayeslogit(case ~ spontaneous, data = infert), file)
predict(read_model(file), data.frame(spontaneous = 2))
}
