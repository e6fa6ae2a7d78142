// Has a line for each launch appended to the file. If CUPTI or the driver is too old, none is.
__attribute__((visibility("hidden"))) void note_launches(void *cupti, int file);
