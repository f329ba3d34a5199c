#pragma once

#include "app/clock.hpp"
#include "core/rate_limit.hpp"
