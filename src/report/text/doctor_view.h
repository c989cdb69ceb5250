#pragma once

#include "base/output.h"
#include "derive/run.h"

namespace stepcheck {

/// One shell's ROCm installations, what selects which, its tools and its modules.
void write_shell_tables(Output& out, const NodeClass& node);

/// The program's libraries and GPU code. With `in_brief`, only ROCm's, MPI's and those that are missing.
void write_app_tables(Output& out, const NodeClass& node, bool in_brief);

/// The login node beside one kind of compute node.
void write_sides_table(Output& out, const NodeClass& login, const NodeClass& compute);

}  // namespace stepcheck
