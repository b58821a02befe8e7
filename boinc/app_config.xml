<app_config>
    <!-- avg_ncpus is the number of threads for each task. -->
    <app_version>
        <app_name>starsift</app_name>
        <plan_class>starsift_mt</plan_class>
        <avg_ncpus>2</avg_ncpus>
    </app_version>
    <!-- For NVIDIA GPUs. With ngpus 0.5, two tasks share one. -->
    <app_version>
        <app_name>starsift</app_name>
        <plan_class>starsift_cuda</plan_class>
        <avg_ncpus>0.6</avg_ncpus>
        <ngpus>1</ngpus>
    </app_version>
</app_config>
