/* The files of vm/jdk that implement native methods of the class library. Creating the VM calls each once, before
 * any class loads. */
#pragma once

void object_bind_natives(void);
void unsafe_bind_natives(void);
void perf_bind_natives(void);
void feature_bind_natives(void);
void thread_bind_natives(void);
void monitor_bind_natives(void);
void scoped_memory_bind_natives(void);
void method_handle_bind_natives(void);
