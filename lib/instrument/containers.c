// The one copy of stb_ds's arrays and maps in the plugin.
#define STB_DS_IMPLEMENTATION
#include <stb/stb_ds.h>
