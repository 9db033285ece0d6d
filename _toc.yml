format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/playground
      - file: book/draw
      - file: notebooks/0_introduction
      - file: book/notation
  - caption: 1. Preliminaries
    chapters:
      - file: notebooks/1_1_neurons
      - file: notebooks/1_2_feed_forward
      - file: notebooks/1_3_training
      - file: notebooks/1_4_backpropagation
  - caption: 2. The idea and its variants
    chapters:
      - file: notebooks/2_0_forward_forward
      - file: notebooks/2_1_the_brain
      - file: notebooks/2_2_negative_data
      - file: notebooks/2_3_recurrent
      - file: notebooks/2_4_top_down
      - file: notebooks/2_5_symba
      - file: notebooks/2_6_collaboration
      - file: notebooks/2_7_sleep
      - file: notebooks/2_8_analog
  - caption: 3. Forward-Forward at work
    chapters:
      - file: notebooks/3_0_baselines
      - file: notebooks/3_1_unsupervised
      - file: notebooks/3_2_supervised
      - file: notebooks/3_3_the_algorithm
  - caption: 4. Beyond the thesis
    chapters:
      - file: notebooks/4_1_speed
      - file: notebooks/4_2_accuracy
      - file: notebooks/4_3_your_own_data
  - caption: 5. Since the thesis
    chapters:
      - file: notebooks/5_1_convolutions
      - file: notebooks/5_2_goodness
      - file: notebooks/5_3_depth
      - file: notebooks/5_4_the_field
  - caption: 6. What it is for
    chapters:
      - file: notebooks/6_1_pipeline
      - file: notebooks/6_2_text
      - file: notebooks/6_3_black_box
      - file: notebooks/6_4_stream
      - file: notebooks/promises
  - caption: The results
    chapters:
      - file: notebooks/scoreboard
  - caption: The course
    chapters:
      - file: book/teaching
      - file: notebooks/lab_1
      - file: notebooks/lab_2
  - caption: Appendices
    chapters:
      - file: notebooks/A_boltzmann
      - file: book/errata
      - file: book/bibliography
  - caption: Manual
    chapters:
      - file: book/manual/start
      - file: book/manual/python
      - file: book/manual/methods
      - file: book/manual/data
      - file: book/manual/command_line
      - file: book/manual/pictures
      - file: book/manual/engine
      - file: book/manual/pipeline
      - file: book/manual/files
      - file: book/manual/checks
      - file: book/manual/chapters
      - file: book/manual/api
