// What the archives of hwloc and libelf call and do not bring. Each shared library more would be one more way not to
// start. linked_libraries.cmake compiles this file into its test of an archive too.

#include <search.h>

extern "C" {

// hwloc asks libudev, which has no archive, about disks. We never look at those.
[[gnu::weak]] void* udev_new() { return nullptr; }
[[gnu::weak]] void* udev_unref(void* /*udev*/) { return nullptr; }
[[gnu::weak]] void* udev_device_new_from_subsystem_sysname(void* /*udev*/, const char*, const char*) { return nullptr; }
[[gnu::weak]] const char* udev_device_get_property_value(void* /*device*/, const char* /*key*/) { return nullptr; }
[[gnu::weak]] void* udev_device_unref(void* /*device*/) { return nullptr; }

// elfutils 0.192 left these out of libelf.a. Its tree starts with the root of a tsearch tree. The lock that may follow
// is not needed, since no two of our threads share an ELF file.
using TreeOrder = int (*)(const void*, const void*);
[[gnu::weak]] void eu_search_tree_init(void** tree) { *tree = nullptr; }
[[gnu::weak]] void eu_search_tree_fini(void** tree, void (*free_node)(void*)) { tdestroy(*tree, free_node); }
[[gnu::weak]] void* eu_tsearch(const void* key, void** tree, TreeOrder order) { return tsearch(key, tree, order); }
[[gnu::weak]] void* eu_tdelete(const void* key, void** tree, TreeOrder order) { return tdelete(key, tree, order); }
}
