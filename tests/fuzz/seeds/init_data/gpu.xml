<app_init_data>
<!-- <ncpus>8</ncpus> -->
<project_preferences>
<gpu_target_frequency>30</gpu_target_frequency>
<gpu_non_responsive/>
<no_gpu_checkpoint>1</no_gpu_checkpoint>
</project_preferences>
<gpu_type>NVIDIA</gpu_type>
<gpu_device_num>1</gpu_device_num>
<gpu_opencl_dev_index>0</gpu_opencl_dev_index>
<plan_class>starsift_opencl_nvidia</plan_class>
<ncpus>0.500000</ncpus>
<cpu_usage_limit>75</cpu_usage_limit>
<niu_cpu_usage_limit>100</niu_cpu_usage_limit>
</app_init_data>
