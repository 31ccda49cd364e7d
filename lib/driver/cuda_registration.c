// Linked into checked NVIDIA programs with relocatable device code. There the
// linker writes the registration code, so the plugin cannot bind its call.
void *__hipsan___cudaRegisterFatBinary(void *wrapper);

__attribute__((visibility("hidden"))) void *
__wrap___cudaRegisterFatBinary(void *wrapper) {
  return __hipsan___cudaRegisterFatBinary(wrapper);
}
