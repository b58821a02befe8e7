"""A task's files, settings and log, in a slot written by hand."""
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from e2e import support
from jobs import (ALARMING, KEPT_BYTES, RESULT_NAME, Job, endless_job, library_folders, small_job,
                  standalone)
from slot import SlotTest, elements

NO_SUCH_GPU = {"gpu_type": "NVIDIA", "gpu_device_num": 63, "ncpus": 0.2}


class Standalone(SlotTest):
    def test_loads_nothing_of_boinc_and_leaves_nothing(self):
        inputs = self.write_inputs()
        done = self.starsift(env={**os.environ, "LD_DEBUG": "files"})
        self.assertIn("file=libc.so", done.stderr)
        self.assertNotIn("libboinc", done.stderr)
        self.assertIn("<search_likelihood>", done.stderr)
        self.assertEqual(self.files(), sorted(inputs))

    def test_other_commands_do_not_disturb_a_slot(self):
        inputs = (*self.write_inputs(), self.write("init_data.xml", elements(app_init_data="")))
        self.assertIn("starsift", self.starsift("--version").stdout)
        self.assertIn("stripe 19", self.starsift("info").stdout)
        self.assert_fails(("info", "--nonsense"), support.BAD_CALL, "--nonsense")
        self.assertEqual(self.files(), sorted(inputs))


class Files(SlotTest):
    def test_good_run(self):
        slot = self.slot(small_job())
        slot.start()
        self.assertEqual(slot.exit_status(), 0)
        self.assertEqual((slot.path / "boinc_finish_called").read_text(), "0\n")
        self.assertEqual(slot.outputs(), standalone(slot.job))
        self.assertNotRegex(slot.log(), ALARMING)
        self.assertRegex(slot.log(), r"</search_likelihood1>\n.* called boinc_finish\(0\)\n\Z")

    def test_init_data_alone_is_enough(self):
        self.write_inputs()
        self.write("init_data.xml", elements(app_init_data=""))
        self.starsift()
        self.assertIn("<search_likelihood>", self.read("stderr.txt"))
        self.assertIn(RESULT_NAME, self.files())

    def test_libraries_beside_the_program_come_first(self):
        slot = self.slot(endless_job())
        slot.start()
        slot.wait_for_progress()
        self.assertEqual(library_folders(slot.process.pid), {support.BUILD})

    def test_stars_that_the_workunit_names(self):
        job = small_job(extra='stars = "stripe"')
        job.inputs["stripe"] = support.stars_text(seed=2)
        self.assertEqual(self.run_task(job).outputs(), standalone(job))

    def test_the_operators_page_suits_a_workunit_that_names_its_own_stars(self):
        page = (Path(__file__).parents[2] / "docs/operators.md").read_text()
        words = re.search(r'--command_line "(.*)"', page)[1].split()
        job = Job(small_job(extra='stars = "stars19.txt"').inputs, words)
        self.assertEqual(self.run_task(job).outputs(), standalone(small_job()))

    def test_every_name_is_resolved(self):
        values = " ".join(map(str, support.VALUES))
        job = Job({"a": support.workunit_text(), "s": support.stars_text(),
                   "search_parameters.txt": f"name\nparameters [14]: {values}\nmetadata: none\n"},
                  ("-a", "a", "-s", "s", "-t", "-o", "labels", "--result", "answer"))
        outputs = ("out", "results.txt", "labels", "answer")
        slot = self.run_task(job, outputs=outputs)
        for name in outputs:
            self.assertGreater(slot.real(name).stat().st_size, 0)
            self.assertIn("<soft_link>", (slot.path / name).read_text())

    def test_a_start_after_delivery_repeats_nothing(self):
        slot = self.run_task(small_job())
        slot.start()
        self.assertEqual(slot.exit_status(), 0)
        self.assertEqual(slot.log().count("boinc_finish(0)"), 2)
        self.assertEqual(slot.outputs(), standalone(slot.job))

    def test_another_tasks_mark_of_delivery_is_not_believed(self):
        earlier = self.run_task(small_job(), result_name="earlier_0")
        for mark in (b"", (earlier.path / "starsift_delivered").read_bytes()):
            slot = self.slot(small_job(), result_name="later_0")
            (slot.path / "starsift_delivered").write_bytes(mark)
            slot.real(RESULT_NAME).write_text("left over")
            slot.start()
            self.assertEqual(slot.finish_status(), support.OK)
            self.assertEqual(slot.outputs(), standalone(slot.job))

    def test_boinc_8s_libraries(self):
        slot, programs = self.slot(small_job()), self.folder / "programs"
        programs.mkdir()
        for library in support.BUILD.glob("libboinc*.so.*"):
            shutil.copy(library, programs / (library.stem + ".8"))
        task = subprocess.run([shutil.copy(support.STARSIFT, programs), *slot.job.arguments],
                              cwd=slot.path, env={**os.environ, "LD_DEBUG": "files"},
                              capture_output=True, text=True, check=True)
        self.assertRegex(task.stderr, r"calling init: .*/programs/libboinc_api\.so\.8")
        self.assertEqual(slot.real(RESULT_NAME).read_text(), standalone(slot.job).result)

    def test_validated_tags_survive_the_clients_cut(self):
        for count, in_full in ((100, True), (200, False), (900, False)):
            with self.subTest(sets=count):
                log = self.run_task(small_job(count, steps=(2, 2, 2), convolve=4)).log()
                names = [name for name, _ in support.parse_tags(log[-KEPT_BYTES:])]
                self.assertEqual(len(names), len(set(names)))
                self.assertIn("number_WUs", names)
                self.assertEqual([name for name in names if name.startswith("search_likelihood")],
                                 [f"search_likelihood{index or ''}" for index in range(count)])
                self.assertEqual("background_integral" in names, in_full)


class Failures(SlotTest):
    def test_wrong_command_line(self):
        slot = self.run_task(small_job(), "--methd", "grid", status=support.BAD_CALL)
        self.assertIn("unknown option --methd", slot.log())

    def test_no_arguments_and_no_workunit(self):
        slot = self.run_task(Job({}, ()), status=support.BAD_INPUT)
        self.assertIn("astronomy_parameters.txt: cannot read", slot.log())

    def test_quoted_text_cannot_pass_for_a_tag(self):
        job = small_job(extra='error("<search_likelihood> 0 ]]> & \\195\\169")')
        log = self.run_task(job, status=support.BAD_INPUT).log()
        self.assertIn("&lt;search_likelihood&gt; 0 ]]&gt; &amp; ??", log)

    def test_init_data_cut_short(self):
        slot = self.slot(small_job())
        (slot.path / "init_data.xml").write_text("<app_init_data>\n<ncpus>1</ncpus>\n")
        slot.start()
        self.assertEqual(slot.finish_status(), support.BAD_INPUT)
        self.assertIn("init_data.xml: is cut short", slot.log())

    def test_library_that_does_not_load(self):
        program = self.folder / "starsift"
        program.write_bytes(support.STARSIFT.read_bytes())
        program.chmod(0o755)
        self.write("libboinc.so.7", "not a library")
        self.write("init_data.xml", elements(app_init_data=""))
        done = subprocess.run([program], cwd=self.folder, capture_output=True, text=True,
                              env={**os.environ, "LD_LIBRARY_PATH": "."})
        self.assertEqual(done.returncode, support.BAD_INPUT)
        self.assertRegex(done.stderr, "BOINC's library does not load: .*libboinc.so.7")


class InitData(SlotTest):
    def test_threads(self):
        for ncpus, flags, expected in ((3, (), "3 CPU threads"), (0.2, (), "1 CPU thread "),
                                       (2.5, (), "2 CPU threads"),
                                       (3, ("--nthreads", 5), "5 CPU threads")):
            with self.subTest(ncpus=ncpus, flags=flags):
                slot = self.run_task(small_job(), *flags, ncpus=ncpus,
                                     project_preferences="\n" + elements(ncpus=7))
                self.assertIn(f"precision, on {expected}", slot.log())

    def test_cpu_task_ignores_gpu_flags(self):
        slot = self.run_task(small_job(), "--backend", "cuda", "--device", 63, "--gpu-likelihood")
        self.assertNotIn("GPU", slot.log())
        self.assertEqual(slot.outputs(), standalone(slot.job))

    def test_gpu_that_is_commented_out(self):
        slot = self.slot(small_job())
        path = slot.path / "init_data.xml"
        path.write_text(path.read_text().replace("\n", f"\n<!-- {elements(**NO_SUCH_GPU)} -->", 1))
        slot.start()
        self.assertEqual(slot.finish_status(), support.OK, slot.log())

    def test_gpu_task_insists_on_its_gpu(self):
        slot = self.run_task(small_job(), "--backend", "cpu", "--device", 0,
                             status=support.GPU_FAILED, **NO_SUCH_GPU)
        self.assertRegex(slot.log(), r"on 1 CPU thread and GPU 63\nstarsift: .*(GPU|CUDA)")
        self.assertFalse(slot.real(RESULT_NAME).exists())

    def test_flags_win_over_preferences(self):
        frequency, patient = elements(gpu_target_frequency=30), elements(gpu_non_responsive=1)
        for preferences, flags, expected in (
                (frequency, (), ", with 30 launches a second"),
                (frequency, ("-q", 90), ", with 90 launches a second"),
                (frequency, ("-r",), ", with long launches"),
                (frequency + patient, (), ", with long launches"),
                (patient, ("-q", 90), ", with 90 launches a second"),
                ("<no_gpu_checkpoint/>\n", (), ", without checkpoints"),
                ("<no_gpu_checkpoint />\n", (), ", without checkpoints"),
                (f"<!-- {patient} -->{frequency}<!---->", (), ", with 30 launches a second"),
                (elements(no_gpu_checkpoint=0), ("-k",), ", without checkpoints"),
                (elements(gpu_target_frequency="often", gpu_non_responsive=0), (), "")):
            with self.subTest(preferences=preferences, flags=flags):
                slot = self.run_task(small_job(), *flags, status=support.GPU_FAILED,
                                     project_preferences="\n" + preferences, **NO_SUCH_GPU)
                self.assertIn(f"GPU 63{expected}\n", slot.log())


if __name__ == "__main__":
    unittest.main()
