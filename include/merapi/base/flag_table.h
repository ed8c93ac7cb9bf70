/* The -XX flags that have an effect. Add a row when you give a flag its effect; a row here takes the place of the
 * same name in vm/base/inert_flags.c, and docs/options.md lists it.
 *
 * Types: BOOL (bool), INT (int), SIZE (size_t), DOUBLE (double), STRING (const char *, NULL when unset).
 * The range is inclusive and binds the user, not the default. A row whose range is one value states a fact about the
 * VM: another value is accepted, without effect. A size or count of 0 means that the VM chooses, unless it says else.
 */
#pragma once

#define DEFAULT_THREAD_STACK_KB 1024

/* clang-format off */
#define FOR_EACH_FLAG(X) /* type, field, option, default, minimum, maximum, help */ \
    /* The heap */ \
    X(SIZE, max_heap_size, "MaxHeapSize", 0, 0, SIZE_MAX, "Largest size of the heap (-Xmx)") \
    X(SIZE, initial_heap_size, "InitialHeapSize", 0, 0, SIZE_MAX, "Size of the heap at start (-Xms)") \
    X(SIZE, min_heap_size, "MinHeapSize", 0, 0, SIZE_MAX, "Size below which the heap does not shrink (-Xms)") \
    X(SIZE, max_ram, "MaxRAM", 0, 0, SIZE_MAX, "Memory to size the heap from, in place of the machine's") \
    X(DOUBLE, max_ram_percentage, "MaxRAMPercentage", 25.0, 0, 100, "Default largest heap, as a share of memory") \
    X(DOUBLE, initial_ram_percentage, "InitialRAMPercentage", 1.5625, 0, 100, \
      "Default heap at start, as a share of memory") \
    X(DOUBLE, min_ram_percentage, "MinRAMPercentage", 50.0, 0, 100, \
      "Default largest heap, as a share of memory, where that gives under 125 MB") \
    X(INT, min_heap_free_ratio, "MinHeapFreeRatio", 40, 0, 100, \
      "Least percentage of the old generation that is free after it is collected; binds if given") \
    X(INT, max_heap_free_ratio, "MaxHeapFreeRatio", 70, 0, 100, \
      "Greatest percentage of the heap that is free after the old generation is collected; binds if given") \
    X(BOOL, always_pre_touch, "AlwaysPreTouch", false, false, true, "Touch the heap's pages before they are used") \
    X(BOOL, use_transparent_huge_pages, "UseTransparentHugePages", false, false, true, \
      "Ask for huge pages for the heap; when not given, on for heaps of 128 MB and more") \
    /* Generations */ \
    X(SIZE, new_size, "NewSize", 0, 0, SIZE_MAX, "Size of the young generation at start (-Xmn)") \
    X(SIZE, max_new_size, "MaxNewSize", 0, 0, SIZE_MAX, "Largest size of the young generation (-Xmn)") \
    X(INT, new_ratio, "NewRatio", 2, 1, INT32_MAX - 1, "Old generation's size over the young one's") \
    X(INT, survivor_ratio, "SurvivorRatio", 8, 1, INT32_MAX - 2, "Eden's size over one survivor space's") \
    X(INT, initial_tenuring_threshold, "InitialTenuringThreshold", 7, 0, 16, \
      "Where a tenuring threshold that adapts starts") \
    X(INT, max_tenuring_threshold, "MaxTenuringThreshold", 15, 0, 16, \
      "Most young pauses that an object survives before promotion") \
    X(INT, target_survivor_ratio, "TargetSurvivorRatio", 50, 0, 100, \
      "Percentage of a survivor space to fill after a pause") \
    X(SIZE, pretenure_size_threshold, "PretenureSizeThreshold", 0, 0, SIZE_MAX, \
      "Objects of this size that miss the thread's buffer are born old; 0 is off") \
    X(BOOL, use_adaptive_size_policy, "UseAdaptiveSizePolicy", true, false, true, \
      "Fit survivor spaces and tenuring, and Parallel's Eden, to the program") \
    X(INT, gc_time_ratio, "GCTimeRatio", 99, 0, INT32_MAX - 1, \
      "Goal for the program's time over the pauses'; when not given, it eases as the heap grows") \
    X(BOOL, use_gc_overhead_limit, "UseGCOverheadLimit", true, false, true, \
      "Fail allocations when full collections take nearly all the time and free nearly nothing") \
    X(INT, gc_time_limit, "GCTimeLimit", 98, 0, 100, "Percentage of the time in pauses that UseGCOverheadLimit allows") \
    X(INT, gc_heap_free_limit, "GCHeapFreeLimit", 2, 0, 100, \
      "Percentage of the heap that a full collection must leave free for UseGCOverheadLimit") \
    X(BOOL, use_tlab, "UseTLAB", true, false, true, "Allocate from thread-local buffers") \
    X(SIZE, tlab_size, "TLABSize", 0, 0, GB, "Size of a thread's first allocation buffer") \
    X(BOOL, resize_tlab, "ResizeTLAB", true, false, true, "Fit each thread's buffer to how much it allocates") \
    X(INT, tlab_refill_waste_fraction, "TLABRefillWasteFraction", 64, 1, INT32_MAX, \
      "A buffer is given up when less than one part in this many is left") \
    /* Collectors */ \
    X(BOOL, use_serial_gc, "UseSerialGC", false, false, true, "Collect with one thread") \
    X(BOOL, use_parallel_gc, "UseParallelGC", false, false, true, "Collect with several threads") \
    X(BOOL, use_parallel_old_gc, "UseParallelOldGC", true, false, true, \
      "Parallel's full collections use all workers; given alone, it chooses Parallel") \
    X(BOOL, use_g1_gc, "UseG1GC", false, false, true, "Keep a pause target by collecting in increments (the default)") \
    X(INT, max_gc_pause_millis, "MaxGCPauseMillis", 200, 1, INT32_MAX, "Pause target") \
    X(INT, concurrent_gc_threads, "ConcGCThreads", 0, 0, 1024, "Threads that work while the program runs") \
    X(BOOL, explicit_gc_invokes_concurrent, "ExplicitGCInvokesConcurrent", false, false, true, \
      "Make System.gc() run a concurrent cycle") \
    X(INT, parallel_gc_threads, "ParallelGCThreads", 0, 0, 1024, "Threads that work in a pause") \
    X(BOOL, parallel_ref_proc_enabled, "ParallelRefProcEnabled", false, false, true, \
      "Settle references on all workers; when not given, on if there are several") \
    X(BOOL, disable_explicit_gc, "DisableExplicitGC", false, false, true, "Make System.gc() do nothing") \
    X(INT, soft_ref_lru_policy_ms_per_mb, "SoftRefLRUPolicyMSPerMB", 1000, 0, INT32_MAX, \
      "Milliseconds that an unused soft reference lives for each free megabyte") \
    /* CMS */ \
    X(BOOL, use_conc_mark_sweep_gc, "UseConcMarkSweepGC", false, false, true, \
      "Mark and sweep the old generation while the program runs") \
    X(BOOL, use_par_new_gc, "UseParNewGC", false, false, true, \
      "Young pauses on several threads, with CMS or else with a serial old generation") \
    X(INT, cms_initiating_occupancy_fraction, "CMSInitiatingOccupancyFraction", 68, 0, 100, \
      "Percentage of the old generation that is in use when a cycle starts") \
    X(BOOL, use_cms_initiating_occupancy_only, "UseCMSInitiatingOccupancyOnly", false, false, true, \
      "Start cycles by that percentage alone, and never earlier") \
    X(BOOL, use_cms_compact_at_full_collection, "UseCMSCompactAtFullCollection", true, false, true, \
      "Full collections compact; otherwise they sweep in place") \
    X(INT, cms_full_gcs_before_compaction, "CMSFullGCsBeforeCompaction", 0, 0, INT32_MAX, \
      "Fallbacks that sweep in place before one compacts") \
    X(BOOL, cms_scavenge_before_remark, "CMSScavengeBeforeRemark", false, false, true, \
      "Run a young pause just before the remark pause") \
    X(BOOL, cms_parallel_remark_enabled, "CMSParallelRemarkEnabled", true, false, true, \
      "The remark pause may use all workers") \
    X(BOOL, cms_parallel_full_gc, "CMSParallelFullGC", false, false, true, "Full collections use all workers") \
    /* G1 */ \
    X(INT, initiating_heap_occupancy_percent, "InitiatingHeapOccupancyPercent", 45, 0, 100, \
      "Share of the heap that is old when marking starts") \
    X(BOOL, g1_use_adaptive_ihop, "G1UseAdaptiveIHOP", true, false, true, "Learn from each cycle when to start the next") \
    X(SIZE, g1_heap_region_size, "G1HeapRegionSize", 0, 0, 32 * MB, "Size of a region") \
    X(INT, g1_reserve_percent, "G1ReservePercent", 10, 0, 50, "Share of the heap that marking aims to leave free") \
    X(INT, g1_new_size_percent, "G1NewSizePercent", 5, 0, 100, "Smallest Eden, as a share of the heap; binds if given") \
    X(INT, g1_max_new_size_percent, "G1MaxNewSizePercent", 60, 0, 100, \
      "Largest young generation, as a share of the heap") \
    X(INT, g1_heap_waste_percent, "G1HeapWastePercent", 5, 0, 100, \
      "Garbage that mixed pauses leave, as a share of the old generation") \
    X(INT, g1_mixed_gc_count_target, "G1MixedGCCountTarget", 8, 0, INT32_MAX, \
      "Most mixed pauses after a cycle; binds if given") \
    X(INT, g1_mixed_gc_live_threshold_percent, "G1MixedGCLiveThresholdPercent", 85, 0, 100, \
      "Regions with more alive than this are not evacuated") \
    X(INT, g1_periodic_gc_interval, "G1PeriodicGCInterval", 0, 0, INT32_MAX, \
      "Milliseconds without a pause before a cycle starts; 0 is never") \
    /* Other memory */ \
    X(SIZE, metaspace_size, "MetaspaceSize", 21 * MB, 0, SIZE_MAX, "Class metadata that first causes a collection") \
    X(BOOL, class_unloading, "ClassUnloading", true, false, true, "Unload the classes that nothing uses") \
    X(BOOL, class_unloading_with_concurrent_mark, "ClassUnloadingWithConcurrentMark", true, false, true, "Unload classes in concurrent cycles too") \
    X(BOOL, cms_class_unloading_enabled, "CMSClassUnloadingEnabled", true, false, true, "The same, for CMS alone") \
    X(SIZE, max_metaspace_size, "MaxMetaspaceSize", SIZE_MAX, 0, SIZE_MAX, "Limit on class metadata") \
    X(SIZE, max_direct_memory_size, "MaxDirectMemorySize", 0, 0, INT64_MAX, \
      "Limit on direct buffers; the largest heap when not given") \
    X(INT, thread_stack_size, "ThreadStackSize", DEFAULT_THREAD_STACK_KB, 0, 1024 * 1024, \
      "Stack of a Java thread, in KB (-Xss)") \
    X(SIZE, reserved_code_cache_size, "ReservedCodeCacheSize", 240 * MB, 2 * MB, 2 * GB, "Limit on generated code") \
    /* Object layout */ \
    X(BOOL, use_compressed_oops, "UseCompressedOops", true, true, true, "References are 32 bits") \
    X(BOOL, use_compressed_class_pointers, "UseCompressedClassPointers", true, true, true, \
      "The header holds a scaled class address") \
    X(BOOL, use_compact_object_headers, "UseCompactObjectHeaders", true, true, true, "The header is 8 bytes") \
    X(INT, object_alignment_in_bytes, "ObjectAlignmentInBytes", 8, 8, 256, \
      "Alignment of objects; heaps above 30 GB raise it") \
    /* Execution */ \
    X(INT, tiered_stop_at_level, "TieredStopAtLevel", 4, 0, 4, "Highest tier: 0 interprets, 1 to 3 the template JIT") \
    X(INT, compile_threshold, "CompileThreshold", 200, 0, INT32_MAX, "Calls before a method is compiled") \
    X(BOOL, show_code_details_in_exception_messages, "ShowCodeDetailsInExceptionMessages", true, false, true, \
      "Say what was null in a NullPointerException") \
    X(INT, max_java_stack_trace_depth, "MaxJavaStackTraceDepth", 1024, 0, INT32_MAX / 2, \
      "Most frames in a stack trace; 0 keeps all") \
    X(BOOL, stack_trace_in_throwable, "StackTraceInThrowable", true, false, true, "Record a trace in each throwable") \
    X(BOOL, show_hidden_frames, "ShowHiddenFrames", false, false, true, \
      "Keep lambda forms and hidden classes in stack traces") \
    X(INT, auto_box_cache_max, "AutoBoxCacheMax", 128, 0, INT32_MAX, "Largest Integer that boxing caches") \
    X(BOOL, bytecode_verification_remote, "BytecodeVerificationRemote", true, false, true, \
      "Verify classes from outside the JDK (-Xverify:remote)") \
    X(BOOL, bytecode_verification_local, "BytecodeVerificationLocal", false, false, true, \
      "Verify the JDK's own classes too (-Xverify:all)") \
    /* The environment */ \
    X(INT, active_processor_count, "ActiveProcessorCount", -1, -1, INT32_MAX, \
      "Processors to use, in place of the count found") \
    X(BOOL, always_act_as_server_class_machine, "AlwaysActAsServerClassMachine", true, true, true, \
      "The default collector is G1 on any machine") \
    X(BOOL, use_container_support, "UseContainerSupport", true, false, true, "Obey the limits of cgroups") \
    X(BOOL, reduce_signal_usage, "ReduceSignalUsage", false, false, true, \
      "Leave SIGHUP, SIGINT, SIGTERM and SIGQUIT alone (-Xrs)") \
    X(STRING, error_file, "ErrorFile", NULL, 0, 0, "Path of the crash report; %p is the process id") \
    X(BOOL, ignore_unrecognized_vm_options, "IgnoreUnrecognizedVMOptions", false, false, true, \
      "Pass over unknown options") \
    X(BOOL, unlock_diagnostic_vm_options, "UnlockDiagnosticVMOptions", false, false, true, \
      "Accepted; no option is locked") \
    X(BOOL, unlock_experimental_vm_options, "UnlockExperimentalVMOptions", false, false, true, \
      "Accepted; no option is locked") \
    /* Output */ \
    X(BOOL, print_gc, "PrintGC", false, false, true, "The same as -Xlog:gc") \
    X(BOOL, print_gc_details, "PrintGCDetails", false, false, true, "The same as -Xlog:gc*") \
    X(BOOL, print_gc_time_stamps, "PrintGCTimeStamps", false, false, true, "Add the uptime to GC log lines") \
    X(BOOL, print_gc_date_stamps, "PrintGCDateStamps", false, false, true, "Add the date to GC log lines") \
    X(BOOL, print_tenuring_distribution, "PrintTenuringDistribution", false, false, true, \
      "The same as -Xlog:gc+age=trace") \
    X(BOOL, print_tlab, "PrintTLAB", false, false, true, "The same as -Xlog:gc+tlab=trace") \
    X(BOOL, print_compilation, "PrintCompilation", false, false, true, "Print a line for each compiled method") \
    X(BOOL, print_assembly, "PrintAssembly", false, false, true, "Disassemble each compiled method") \
    X(BOOL, print_flags_final, "PrintFlagsFinal", false, false, true, "Print every flag at start") \
    X(BOOL, print_command_line_flags, "PrintCommandLineFlags", false, false, true, \
      "Print the flags that were given or chosen") \
    /* Finding the VM's own bugs */ \
    X(BOOL, verify_before_gc, "VerifyBeforeGC", false, false, true, "Verify the heap before each collection") \
    X(BOOL, verify_after_gc, "VerifyAfterGC", false, false, true, "Verify the heap after each collection") \
    X(INT, collect_every, "CollectEvery", 0, 0, INT32_MAX, "Collect after every N allocations; 0 is off") \
    X(INT, compile_first, "CompileFirst", 0, 0, INT32_MAX, "Skip compilations numbered below N") \
    X(INT, compile_last, "CompileLast", INT32_MAX, 0, INT32_MAX, "Skip compilations numbered above N") \
    X(BOOL, write_perf_map, "WritePerfMap", false, false, true, "Name generated code in /tmp/perf-PID.map")
/* clang-format on */
