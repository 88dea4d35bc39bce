#pragma once

#include "framepipe/error.h"
#include "framepipe/log.h"
#include "framepipe/processor.h"
#include "framepipe/reader.h"
#include "framepipe/run.h"
#include "framepipe/version.h"
