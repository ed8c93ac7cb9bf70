/* Making and ending threads, their stacks and their roots. A struct thread and its handle stack share one mapping, of
 * which most threads touch a single page. Mappings are kept for later threads, for [thread.kept] and for speed. */
#include "merapi/threads/thread.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <urcu/urcu-memb.h>

#include "merapi/base/lock.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"
#include "merapi/base/vector.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"
#include "threads/thread_list.h"

#define THREAD_MAPPING_SIZE (32 * MB) /* Four million handles. */
#define SMALLEST_JAVA_STACK (64 * KB)
#define LARGEST_PRIMORDIAL_STACK (8 * MB) /* Its limit may be "unlimited", which is no depth to recurse to. */

/* A new thread's first waits are for work or for its starter, which spinning does not bring sooner. */
enum { FIRST_WAITS = 4 };

static FAST_THREAD_LOCAL struct thread *current;

static struct lock spare_lock = LOCK_INITIALIZER(LOCK_RANK_THREADS);
static VECTOR(struct thread *) spares;

struct thread *thread_current(void) {
    return current;
}

static struct thread *take_spare(void) {
    LOCK_SCOPE(&spare_lock);
    return spares.count > 0 ? VECTOR_POP(&spares) : NULL;
}

static struct thread *map_thread(void) {
    void *mapping =
        mmap(NULL, THREAD_MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    madvise(mapping, THREAD_MAPPING_SIZE, MADV_NOHUGEPAGE);
    return mapping;
}

static struct thread *allocate_thread(void) {
    static _Atomic uint32_t serial;
    struct thread *thread = take_spare();
    if (!thread)
        thread = map_thread();
    if (!thread)
        return NULL;
    *thread = (struct thread){
        .state = THREAD_BLOCKED,
        .handle_base = (struct object **)(thread + 1),
        .handle_top = (struct object **)(thread + 1),
        .handle_end = (struct object **)((char *)thread + THREAD_MAPPING_SIZE),
        .hash_state = (atomic_fetch_add(&serial, 1) * 2 + 1) * 0x9e3779b9U, /* Odd, so never 0. */
        .lock_id = (uintptr_t)thread,
        .lock_spins = {.skips = FIRST_WAITS},
        .wakeup = {.spins = {.skips = FIRST_WAITS}},
        .permit = {.spins = {.skips = FIRST_WAITS}},
    };
    return thread;
}

static void free_thread(struct thread *thread) {
    size_t kept = align_up(sizeof(*thread), os_page_size());
    os_discard((char *)thread + kept, THREAD_MAPPING_SIZE - kept);
    LOCK_SCOPE(&spare_lock);
    VECTOR_PUSH(&spares, thread);
}

static void find_stack(struct thread *self) {
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    size_t guard_size = 0;
    int error = pthread_getattr_np(self->pthread, &attributes);
    if (error)
        fatal("cannot find the bounds of a thread's stack: %s", strerror(error));
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_getguardsize(&attributes, &guard_size);
    pthread_attr_destroy(&attributes);

    self->stack_high = (uintptr_t)low + size;
    self->stack_low = align_up((uintptr_t)low, os_page_size());
    if (!self->is_spawned && self->os_id == getpid()) {
        self->stack_low = MAX(self->stack_low, self->stack_high - LARGEST_PRIMORDIAL_STACK);
    } else if (guard_size == 0 && size > THREAD_STACK_RESERVE) {
        /* The launcher's thread is one such. Native code that overran it would write over the mapping below. */
        self->has_vm_guard = mprotect((void *)self->stack_low, os_page_size(), PROT_NONE) == 0;
        self->stack_low += os_page_size();
    }
    thread_set_stack_limit(self, self->stack_low + THREAD_STACK_RESERVE);
}

/* Generated code relies on faults, and a blocked fault kills the process. Spawned threads inherit the mask. */
static void unblock_faults(void) {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    sigaddset(&faults, SIGFPE);
    sigaddset(&faults, SIGILL);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

static void bind_to_pthread(struct thread *self) {
    current = self;
    urcu_memb_register_thread();
    self->pthread = pthread_self();
    /* Release: pairs with thread_cpu_nanos, which then uses `pthread`. */
    __atomic_store_n(&self->os_id, gettid(), __ATOMIC_RELEASE);
    thread_become_running(self);
    find_stack(self);
    log_info(LOG_OS_THREAD, "Thread attached (tid: %d, stack: %#zx - %#zx (%zuK))", self->os_id, self->stack_low,
             self->stack_high, (self->stack_high - self->stack_low) / KB);
}

static void unbind_from_pthread(struct thread *self) {
    log_info(LOG_OS_THREAD, "Thread detached (tid: %d)", self->os_id);
    if (self->has_vm_guard)
        mprotect((void *)(self->stack_low - os_page_size()), os_page_size(), PROT_READ | PROT_WRITE);
    urcu_memb_unregister_thread();
    current = NULL;
}

struct thread *thread_attach(void) {
    GUARANTEE(!current, "a pthread attaches once");
    struct thread *self = allocate_thread();
    if (!self)
        fatal("cannot map memory for a thread: %m");
    unblock_faults();
    bind_to_pthread(self);
    threads_lock(self);
    thread_list_add(self);
    threads_unlock();
    return self;
}

static void unlist(struct thread *self, struct thread *thread) {
    threads_lock(self);
    thread_list_remove(thread);
    threads_unlock();
}

void thread_detach(struct thread *self) {
    ASSERT(self->lock_stack.count == 0 && !self->owned_monitors, "a thread that leaves owns no monitor");
    unlist(self, self);
    unbind_from_pthread(self);
    free_thread(self);
}

void thread_detach_last(struct thread *self) {
    safepoint_begin(self, "Exit");
    unbind_from_pthread(self);
}

struct thread *thread_create(struct thread *self) {
    struct thread *thread = allocate_thread();
    if (!thread)
        return NULL;
    thread->is_spawned = true;
    threads_lock(self);
    thread_list_add(thread);
    threads_unlock();
    return thread;
}

void thread_discard(struct thread *self, struct thread *thread) {
    unlist(self, thread);
    free_thread(thread);
}

static void *run_spawned(void *argument) {
    struct thread *self = argument;
    bind_to_pthread(self);
    self->run(self);
    return NULL;
}

static int create_pthread(struct thread *thread, size_t stack_size) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int error = pthread_attr_setstacksize(&attributes, stack_size);
    pthread_t pthread;
    if (!error)
        error = pthread_create(&pthread, &attributes, run_spawned, thread);
    pthread_attr_destroy(&attributes);
    return error;
}

int thread_spawn(struct thread *self, struct thread *thread, size_t stack_size, void (*run)(struct thread *self)) {
    size_t java_size = MIN(MAX(stack_size, SMALLEST_JAVA_STACK), (size_t)SSIZE_MAX / 2);
    thread->run = run;
    thread_become_blocked(self);
    int error = create_pthread(thread, align_up(java_size + THREAD_STACK_RESERVE, os_page_size()));
    thread_become_running(self);
    return error;
}

int64_t thread_cpu_nanos(const struct thread *thread, bool with_system_time) {
    /* The low bits of Linux's id for a thread's clock choose what it counts. */
    enum { CLOCK_KIND_MASK = 3, CLOCK_KIND_USER = 1 };
    clockid_t clock = 0;
    struct timespec time = {0};
    if (!__atomic_load_n(&thread->os_id, __ATOMIC_ACQUIRE))
        return 0;
    if (pthread_getcpuclockid(thread->pthread, &clock) != 0 ||
        clock_gettime(with_system_time ? clock : (clock & ~CLOCK_KIND_MASK) | CLOCK_KIND_USER, &time) != 0)
        return -1;
    return time.tv_sec * NANOS_PER_SECOND + time.tv_nsec;
}

void thread_visit_roots(struct thread *thread, struct root_visitor *visitor) {
    root_visit(visitor, &thread->pending_exception);
    root_visit(visitor, &thread->current_thread);
    root_visit(visitor, &thread->carrier_thread);
    root_visit(visitor, &thread->scoped_value_cache);
    for (struct object **slot = thread->handle_base; slot < thread->handle_top; slot++) {
        if (!((uintptr_t)*slot & 1))
            root_visit(visitor, slot);
    }
    for (uint32_t i = 0; i < thread->lock_stack.count; i++)
        root_visit(visitor, &thread->lock_stack.objects[i]);
    frames_visit_roots(&thread->anchor, visitor);
}

/* Marsaglia's xorshift, on a state of the thread's own, so that hashing shares no cache line. */
static uint32_t next_hash(struct thread *self) {
    uint32_t state = self->hash_state;
    do {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    } while (!(state & HEADER_HASH_MASK));
    self->hash_state = state;
    return state & HEADER_HASH_MASK;
}

uint32_t object_identity_hash(struct thread *self, struct object *object) {
    uint64_t header = object_header(object);
    while (!header_hash(header)) {
        uint64_t hashed = header | (uint64_t)next_hash(self) << HEADER_HASH_SHIFT;
        if (atomic_compare_exchange_strong(&object->header, &header, hashed))
            return header_hash(hashed);
    }
    return header_hash(header);
}
