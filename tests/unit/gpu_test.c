/* Against a stand-in for NVML and files written from documentation: no real GPU takes part. */
#include <stdlib.h>
#include <unistd.h>

#include "peakmem/base/file.h"
#include "peakmem/kernel/gpu.h"

#include "check.h"

static pid_t our_pids[] = {10, 11};
static const struct pid_list OURS = {our_pids, COUNT_OF(our_pids), 0};
static struct gpu_readings readings;

enum answer { NO_LIBRARY, NO_ANSWER, ANSWER };

static enum answer ask(const char *driver, const char *script, bool in_container)
{
    write_file("nvml", script);
    setenv("FAKE_NVML", "nvml", 1);
    readings.count = 0;
    if (!nvml_open(format("%s/tests/%s/libnvidia-ml.so.1", getenv("BUILD"), driver)))
        return NO_LIBRARY;
    return nvml_read(&OURS, in_container, &readings) ? ANSWER : NO_ANSWER;
}

static const char BUSY_NODE[] = "count 3\n"
                                "device 0 8000 1500\ndevice 1 16000 900\ndevice 2 8000 7000\n"
                                "compute 0 99 1000\ncompute 0 10 300\ncompute 0 11 200\n"
                                "graphics 0 10 280\ncompute 1 11 900\ncompute 2 98 7000\n";

TEST(each_device_gets_our_processes_once_with_either_struct_size)
{
    static const char *const DRIVERS[] = {"nvml-new", "nvml-old"};
    for (size_t i = 0; i < COUNT_OF(DRIVERS); i++) {
        assert_int_equal(ask(DRIVERS[i], BUSY_NODE, false), ANSWER);
        assert_int_equal(readings.count, 2);
        assert_int_equal(readings.devices[0].job_bytes, 500 * MIB);
        assert_int_equal(readings.devices[0].device_bytes, 1500 * MIB);
        assert_int_equal(readings.devices[1].job_bytes, 900 * MIB);
        assert_int_equal(readings.devices[1].total_bytes, 16000 * MIB);
        assert_string_equal(readings.devices[1].id, "GPU-1");
    }
}

TEST(the_buffer_grows_with_the_list)
{
    const char *script = "count 2\ndevice 0 8000 1\ndevice 1 8000 1\ncompute 0 10 1\n";
    for (int pid = 100; pid < 300; pid++)
        script = format("%smps 1 %d 1\n", script, pid);
    assert_int_equal(ask("nvml-new", format("%smps 1 11 42\n", script), false), ANSWER);
    assert_int_equal(readings.devices[1].job_bytes, 42 * MIB);
}

TEST(mig_instances_are_the_devices)
{
    assert_int_equal(
        ask("nvml-new",
            "count 1\nmig 0 7\nfail list 4 0\ndevice 100 5000 1\ndevice 104 10000 700\n"
            "compute 104 10 700\n",
            false),
        ANSWER);
    assert_int_equal(readings.count, 1);
    assert_true(readings.devices[0].job_bytes == 700 * MIB &&
                readings.devices[0].total_bytes == 10000 * MIB);
}

TEST(no_error_code_becomes_a_figure)
{
    static const int CODES[] = {1, 2, 3, 4, 6, 7, 9, 10, 12, 13, 15, 17, 18, 25, 28, 999};
    for (size_t i = 0; i < COUNT_OF(CODES); i++) {
        const char *with = format("%sfail %%s %d\n", BUSY_NODE, CODES[i]);
        const char *at = strstr(with, "%s");
#define FAILING(call) format("%.*s%s%s", (int)(at - with), with, call, at + 2)
        assert_int_equal(ask("nvml-new", FAILING("init"), false), NO_LIBRARY);
        assert_int_equal(ask("nvml-new", FAILING("count"), false), NO_LIBRARY);
        assert_int_equal(ask("nvml-new", FAILING("handle"), false), NO_ANSWER);
        assert_int_equal(ask("nvml-new", FAILING("list"), false), ANSWER);
        assert_true(readings.count == 3 && !known(readings.devices[0].job_bytes));
        assert_int_equal(ask("nvml-new", FAILING("memory"), false), ANSWER);
        assert_true(readings.devices[0].job_bytes == 500 * MIB &&
                    !known(readings.devices[0].total_bytes));
    }
    assert_int_equal(ask("missing", BUSY_NODE, false), NO_LIBRARY);
}

TEST(a_device_that_we_may_not_open_is_passed_over)
{
    assert_int_equal(ask("nvml-new", format("%sfail handle 4 0\n", BUSY_NODE), false), ANSWER);
    assert_true(readings.count == 1 && readings.devices[0].job_bytes == 900 * MIB);
}

static struct record *reported(void)
{
    static struct gpu_peaks peaks;
    static struct record record;
    peaks = (struct gpu_peaks){0};
    record_init(&record);
    gpu_peaks_observe(&peaks, &readings);
    gpu_peaks_report(&peaks, &record);
    return &record;
}

TEST(the_whole_device_is_never_passed_off_as_the_job)
{
    static const char *const ENTRIES[] = {"compute 0 54321 700\n", "compute 0 10 -1\n",
                                          "compute 0 10 0\n", ""};
    for (size_t i = 0; i < COUNT_OF(ENTRIES); i++) {
        ask("nvml-new", format("count 2\ndevice 0 8000 700\ndevice 1 8000 0\n%s", ENTRIES[i]),
            true);
        const struct record *record = reported();
        assert_int_equal(record->gpu_peak_bytes, UNKNOWN);
        assert_true(record->gpu_count == 1 && record->gpus[0].scope == GPU_SCOPE_DEVICE);
        assert_true(!known(record->gpus[0].peak_bytes) &&
                    record->gpus[0].device_peak_bytes == 700 * MIB);
    }
    ask("nvml-new", BUSY_NODE, true);
    assert_true(reported()->gpu_count == 2 && reported()->gpu_peak_bytes == 900 * MIB);
}

TEST(drm_clients_count_once_and_kfd_is_not_added_to_them)
{
    static const char *const LINKS[][2] = {
        {"10/fd/3", "/dev/dri/renderD128"}, {"10/fd/4", "/dev/kfd"},
        {"11/fd/3", "/dev/dri/renderD128"}, {"11/fd/4", "/dev/dri/renderD128"},
        {"11/fd/5", "/dev/dri/renderD129"}, {"11/fd/6", "/dev/dri/card0"}};
    unpack_fixture("gpu-drm");
    make_folders("gpu-drm/proc/10/fd");
    make_folders("gpu-drm/proc/11/fd");
    for (size_t i = 0; i < COUNT_OF(LINKS); i++)
        assert_int_equal(symlink(LINKS[i][1], format("gpu-drm/proc/%s", LINKS[i][0])), 0);
    struct procfs procfs;
    assert_true(procfs_open(&procfs, "gpu-drm/proc"));

    readings.count = 0;
    struct gpu_openings opened = drm_read(&procfs, "gpu-drm/sys", &OURS, true, &readings);
    assert_true(opened.drm && opened.kfd && !opened.nvidia && readings.count == 2);
    assert_int_equal(gpu_readings_at(&readings, "0000:c3:00.0", "")->job_bytes, 150 * MIB);
    assert_int_equal(gpu_readings_at(&readings, "0000:03:00.0", "")->job_bytes, 30 * MIB);

    readings.count = 0;
    drm_read(&procfs, "gpu-drm/sys", &OURS, false, &readings);
    assert_int_equal(readings.count, 3);
    assert_int_equal(gpu_readings_at(&readings, "0000:c3:00.0", "")->job_bytes, 200 * MIB);
    assert_int_equal(gpu_readings_at(&readings, "0000:c3:00.0", "")->total_bytes, 64 * GIB);
    assert_int_equal(gpu_readings_at(&readings, "kfd-777", "")->total_bytes, 16 * GIB);
    procfs_close(&procfs);
}

TEST(a_console_chip_is_no_gpu)
{
    write_file("dev/dri/card0", "");
    assert_false(gpu_devices_exist("dev"));
    write_file("dev/dri/renderD128", "");
    assert_true(gpu_devices_exist("dev"));
}

RUN_TESTS(T(each_device_gets_our_processes_once_with_either_struct_size),
          T(the_buffer_grows_with_the_list), T(mig_instances_are_the_devices),
          T(no_error_code_becomes_a_figure), T(a_device_that_we_may_not_open_is_passed_over),
          T(the_whole_device_is_never_passed_off_as_the_job),
          T(drm_clients_count_once_and_kfd_is_not_added_to_them), T(a_console_chip_is_no_gpu))
