// Another program on the Windows machine. It says when it is ready, and lasts until its input ends.
//   neighbour hold FILE    keeps a file open, as a virus scanner does
//   neighbour client       lends BOINC's API the file boinc_mmap_file, as the shared memory
//   shm_test neighbour priorities   lists the priority of each thread of starsift.exe, and ends
#include <stdio.h>
#include <string.h>
#include <windows.h>

// This needs windows.h.
#include <tlhelp32.h>

static int list_priorities(void)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS | TH32CS_SNAPTHREAD, 0);
    PROCESSENTRY32 process = {.dwSize = sizeof process};
    THREADENTRY32 thread = {.dwSize = sizeof thread};
    BOOL more = Process32First(snapshot, &process);
    while (more && strcmp(process.szExeFile, "starsift.exe") != 0)
        more = Process32Next(snapshot, &process);
    for (more = more && Thread32First(snapshot, &thread); more;
         more = Thread32Next(snapshot, &thread))
        if (thread.th32OwnerProcessID == process.th32ProcessID)
            printf("%d\n", GetThreadPriority(
                               OpenThread(THREAD_QUERY_INFORMATION, FALSE, thread.th32ThreadID)));
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "priorities") == 0)
        return list_priorities();
    BOOL holds = argc == 3;
    HANDLE file = CreateFileA(holds ? argv[2] : "boinc_mmap_file",
                              holds ? GENERIC_READ : GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ,
                              NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE ||
        (!holds && !CreateFileMappingA(file, NULL, PAGE_READWRITE, 0, 0, "shm_test")))
        return 1;
    printf("%lu\n", GetCurrentProcessId());
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
