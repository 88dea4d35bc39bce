#include "kernels/convert/jobs.h"

#include "kernels/runs/launch.h"

namespace framepipe {

void run_job(Stream& stream, const MixPlanes& job) { launch(stream, extent_of(job.target), job); }

void run_job(Stream& stream, const DrawCoefficients& job) {
  launch(stream, extent_of(job.target), job);
}

void run_job(Stream& stream, const MoveSamples& job) { launch(stream, extent_of(job.target), job); }

void run_job(Stream& stream, const Interleave& job) {
  launch(stream, extent_of(job.planes[0]), job);
}

}  // namespace framepipe
