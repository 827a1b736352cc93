/* A qemu plugin. At each getppid call, it prints how many instructions the guest has run. */

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define GETPPID 173

/* Debian ships no header for plugins, so the few functions are declared here. */
struct block;
size_t qemu_plugin_tb_n_insns(const struct block *);
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_syscall_cb(uint64_t, void (*)(uint64_t, unsigned, int64_t));

int qemu_plugin_version = API_VERSION;
static uint64_t count;

static void on_run(unsigned cpu, void *length) { count += (uintptr_t)length; }

static void on_translated(uint64_t id, struct block *block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_run, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void on_system_call(uint64_t id, unsigned cpu, int64_t number) {
    if (number == GETPPID) {
        printf("%lu\n", count);
        fflush(stdout);
    }
}

int qemu_plugin_install(uint64_t id, const void *about, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translated);
    qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
    return 0;
}
