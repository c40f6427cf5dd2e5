// A Vulkan buffer, transformed in place. Only Vulkan writes and reads it, so a copy could not pass.
// Vulkan is loaded at run time, so that this also starts, and skips, where there is none.
#define VK_NO_PROTOTYPES
#include "on_card.cuh"
#include <complex>
#include <dlfcn.h>
#include <string>
#include <vulkan/vulkan.h>

constexpr int64_t BATCH = 2, POINTS = 960, REALS = 2 * BATCH * POINTS;
constexpr VkDeviceSize BYTES = REALS * sizeof(float);
constexpr auto OPAQUE_FD = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;

static PFN_vkGetInstanceProcAddr look_up;
static VkInstance instance;
#define VK(name) reinterpret_cast<PFN_vk##name>(look_up(instance, "vk" #name))

static void succeed(VkResult result, const char *what, int line) {
    require(result == VK_SUCCESS, what, std::to_string(result).c_str(), line);
}

struct Gpu {
    VkPhysicalDevice card;
    VkDevice device;
    uint32_t family;
    VkQueue queue;
    VkCommandPool pool;
};

struct Buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceSize bytes; // of the allocation
};

static void open_instance() {
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    if (!loader) skip("there is no libvulkan.so.1");
    look_up = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO};
    application.apiVersion = VK_API_VERSION_1_1;
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    info.pApplicationInfo = &application;
    VkInstance made = VK_NULL_HANDLE;
    if (VK(CreateInstance)(&info, nullptr, &made) != VK_SUCCESS) skip("Vulkan 1.1 has no driver");
    instance = made;
}

static VkPhysicalDevice find_cuda_card() {
    cudaDeviceProp cuda = {};
    SUCCEEDS(cudaGetDeviceProperties(&cuda, 0));
    VkPhysicalDevice cards[64];
    uint32_t count = 64;
    if (VK(EnumeratePhysicalDevices)(instance, &count, cards) < 0) count = 0;
    for (uint32_t k = 0; k < count; ++k) {
        VkPhysicalDeviceIDProperties ids = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
        VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
        VK(GetPhysicalDeviceProperties2)(cards[k], &properties);
        if (!memcmp(ids.deviceUUID, cuda.uuid.bytes, VK_UUID_SIZE)) return cards[k];
    }
    skip("Vulkan does not see CUDA's card");
}

static Gpu open_gpu() {
    Gpu gpu = {find_cuda_card()};
    VkQueueFamilyProperties families[16];
    uint32_t count = 16;
    VK(GetPhysicalDeviceQueueFamilyProperties)(gpu.card, &count, families);
    while (gpu.family < count && !(families[gpu.family].queueFlags & VK_QUEUE_COMPUTE_BIT)) ++gpu.family;
    REQUIRE(gpu.family < count);

    const float priority = 1;
    const char *extension = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
    VkDeviceQueueCreateInfo queue = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, gpu.family, 1, &priority};
    VkDeviceCreateInfo device = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
    device.enabledExtensionCount = 1;
    device.ppEnabledExtensionNames = &extension;
    SUCCEEDS(VK(CreateDevice)(gpu.card, &device, nullptr, &gpu.device));
    VK(GetDeviceQueue)(gpu.device, gpu.family, 0, &gpu.queue);
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, gpu.family};
    SUCCEEDS(VK(CreateCommandPool)(gpu.device, &pool, nullptr, &gpu.pool));
    return gpu;
}

static uint32_t memory_type(const Gpu &gpu, uint32_t allowed, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties memory;
    VK(GetPhysicalDeviceMemoryProperties)(gpu.card, &memory);
    uint32_t type = 0;
    while (type < memory.memoryTypeCount &&
           !(allowed >> type & 1 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted))
        ++type;
    REQUIRE(type < memory.memoryTypeCount);
    return type;
}

// One that is not exported is for the host to see.
static Buffer create_buffer(const Gpu &gpu, bool exported, bool dedicated) {
    Buffer buffer = {};
    VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                 nullptr, OPAQUE_FD};
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, exported ? &external : nullptr, 0, BYTES,
                               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                   VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    SUCCEEDS(VK(CreateBuffer)(gpu.device, &info, nullptr, &buffer.handle));
    VkMemoryRequirements needs;
    VK(GetBufferMemoryRequirements)(gpu.device, buffer.handle, &needs);
    buffer.bytes = needs.size;

    VkMemoryDedicatedAllocateInfo owner = {VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, nullptr,
                                           VK_NULL_HANDLE, buffer.handle};
    VkExportMemoryAllocateInfo sharing = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                          dedicated ? &owner : nullptr, OPAQUE_FD};
    VkMemoryPropertyFlags kind = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    if (exported) kind = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, exported ? &sharing : nullptr,
                                       needs.size, memory_type(gpu, needs.memoryTypeBits, kind)};
    SUCCEEDS(VK(AllocateMemory)(gpu.device, &allocation, nullptr, &buffer.memory));
    SUCCEEDS(VK(BindBufferMemory)(gpu.device, buffer.handle, buffer.memory, 0));
    return buffer;
}

static void destroy_buffer(const Gpu &gpu, const Buffer &buffer) {
    VK(DestroyBuffer)(gpu.device, buffer.handle, nullptr);
    VK(FreeMemory)(gpu.device, buffer.memory, nullptr);
}

static void hand_over(VkCommandBuffer commands, const Buffer &buffer, uint32_t from, uint32_t to) {
    VkBufferMemoryBarrier barrier = {VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                     nullptr,
                                     VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_HOST_READ_BIT,
                                     from,
                                     to,
                                     buffer.handle,
                                     0,
                                     VK_WHOLE_SIZE};
    VK(CmdPipelineBarrier)
    (commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 0, nullptr, 1, &barrier, 0, nullptr);
}

// Fills the shared buffer and releases it to CUDA, or takes it back and reads it. Either way it waits.
static void transfer(const Gpu &gpu, const Buffer &staging, const Buffer &shared, bool fills) {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                              gpu.pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkBufferCopy all = {0, 0, BYTES};
    SUCCEEDS(VK(AllocateCommandBuffers)(gpu.device, &allocation, &commands));
    SUCCEEDS(VK(BeginCommandBuffer)(commands, &begin));
    if (fills) {
        VK(CmdCopyBuffer)(commands, staging.handle, shared.handle, 1, &all);
        hand_over(commands, shared, gpu.family, VK_QUEUE_FAMILY_EXTERNAL);
    } else {
        hand_over(commands, shared, VK_QUEUE_FAMILY_EXTERNAL, gpu.family);
        VK(CmdCopyBuffer)(commands, shared.handle, staging.handle, 1, &all);
        hand_over(commands, staging, VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED);
    }
    SUCCEEDS(VK(EndCommandBuffer)(commands));
    VkSubmitInfo submission = {VK_STRUCTURE_TYPE_SUBMIT_INFO};
    submission.commandBufferCount = 1;
    submission.pCommandBuffers = &commands;
    SUCCEEDS(VK(QueueSubmit)(gpu.queue, 1, &submission, VK_NULL_HANDLE));
    SUCCEEDS(VK(QueueWaitIdle)(gpu.queue));
}

// By the definition.
static std::vector<double> modes_of(const std::vector<double> &values, const std::vector<int64_t> &lengths) {
    std::vector<double> modes;
    for (int64_t mode = 0; mode < BATCH * POINTS; ++mode) {
        std::complex<double> sum = 0;
        for (int64_t point = 0; point < POINTS; ++point) {
            double turns = 0;
            int64_t stride = POINTS, at = mode - mode % POINTS + point;
            for (int64_t length : lengths) {
                stride /= length;
                turns += (double)((mode / stride) * (point / stride) % length) / (double)length;
            }
            sum +=
                std::complex<double>(values[2 * at], values[2 * at + 1]) * std::polar(1.0, -2 * M_PI * turns);
        }
        modes.insert(modes.end(), {sum.real(), sum.imag()});
    }
    return modes;
}

static void check_transforms(simgpu *context, const Gpu &gpu, bool dedicated) {
    Buffer staging = create_buffer(gpu, false, false), shared = create_buffer(gpu, true, dedicated);
    void *mapped = nullptr;
    SUCCEEDS(VK(MapMemory)(gpu.device, staging.memory, 0, BYTES, 0, &mapped));
    auto *seen = static_cast<float *>(mapped);

    int descriptor = -1;
    simgpu_array array;
    VkMemoryGetFdInfoKHR request = {VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, shared.memory,
                                    OPAQUE_FD};
    SUCCEEDS(VK(GetMemoryFdKHR)(gpu.device, &request, &descriptor));
    SUCCEEDS(simgpu_import(context, descriptor, (int64_t)shared.bytes, dedicated, SIMGPU_F32, &array));
    REQUIRE(array.count >= REALS);
    array.count = REALS;

    const std::vector<int64_t> shapes[] = {{960}, {24, 40}, {8, 10, 12}};
    for (const std::vector<int64_t> &lengths : shapes) {
        int axes = (int)lengths.size();
        std::vector<double> values = scattered(REALS, axes);
        for (int64_t k = 0; k < REALS; ++k) seen[k] = (float)values[k];
        transfer(gpu, staging, shared, true);
        SUCCEEDS(simgpu_fft(context, SIMGPU_FORWARD, axes, lengths.data(), BATCH, array, array));
        REQUIRE(!strcmp(simgpu_backend_used(context), "cuda"));
        transfer(gpu, staging, shared, false);
        REQUIRE(matches(seen, modes_of(values, lengths), 2e-5));
        printf("%d-D in %s memory: ok\n", axes, dedicated ? "dedicated" : "plain");
    }
    SUCCEEDS(simgpu_free(context, array));
    destroy_buffer(gpu, shared);
    destroy_buffer(gpu, staging);
}

int main() {
    simgpu *context = open_first_card();
    open_instance();
    Gpu gpu = open_gpu();
    check_transforms(context, gpu, true);
    check_transforms(context, gpu, false);
    simgpu_close(context);
    VK(DestroyCommandPool)(gpu.device, gpu.pool, nullptr);
    VK(DestroyDevice)(gpu.device, nullptr);
    VK(DestroyInstance)(instance, nullptr);
    MPI_Finalize();
}
