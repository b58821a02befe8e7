<plan_classes>
    <!-- No nthreads_cmdline: starsift takes the number from the client, where a volunteer's
         app_config.xml can change it. -->
    <plan_class>
        <name>starsift_mt</name>
        <min_libc_version>235</min_libc_version>
        <min_ncpus>1</min_ncpus>
        <max_threads>4</max_threads>
        <projected_flops_scale>1</projected_flops_scale>
    </plan_class>
    <plan_class>
        <name>starsift_cuda</name>
        <min_libc_version>235</min_libc_version>
        <gpu_type>nvidia</gpu_type>
        <cuda/>
        <min_nvidia_compcap>705</min_nvidia_compcap>
        <min_cuda_version>13000</min_cuda_version>
        <min_gpu_ram_mb>1024</min_gpu_ram_mb>
        <gpu_ram_used_mb>768</gpu_ram_used_mb>
        <ngpus>1</ngpus>
        <avg_ncpus>0.2</avg_ncpus>
    </plan_class>
</plan_classes>
