format: jb-book
root: book/index
parts:
  - caption: I. The method
    numbered: true
    chapters:
      - file: book/method/noisy-choice
      - file: book/method/partitioning
      - file: book/method/variance
      - file: book/method/criterion
      - file: book/method/theory
      - file: book/method/quiz
  - caption: II. The paper's experiments
    numbered: true
    chapters:
      - file: book/experiments/data1
      - file: book/experiments/readings
      - file: book/experiments/data2
      - file: book/experiments/letter
      - file: book/experiments/magic
      - file: book/experiments/avila
      - file: book/experiments/lambda
      - file: book/experiments/penalty
      - file: book/experiments/scorecard
      - file: book/experiments/own-table
      - file: book/experiments/quiz
  - caption: III. Does the penalty help?
    numbered: true
    chapters:
      - file: book/beyond/regret
      - file: book/beyond/choosing-lambda
      - file: book/beyond/quiz
  - caption: IV. What variance is good for
    numbered: true
    chapters:
      - file: book/practice/testing
      - file: book/beyond/contenders
      - file: book/beyond/interval
      - file: book/beyond/racing
      - file: book/beyond/committee
      - file: book/beyond/costs
      - file: book/beyond/variance-quiz
  - caption: V. In practice
    numbered: true
    chapters:
      - file: book/beyond/guide
      - file: book/practice/own-data
      - file: book/practice/clinical
      - file: book/practice/speed
      - file: book/practice/quiz
  - caption: Teaching
    chapters:
      - file: book/teaching/assignments
      - file: book/teaching/instructors
  - caption: Reference
    chapters:
      - file: book/reference/api
      - file: book/reference/metrics
      - file: book/reference/committee-evidence
      - file: book/reference/coverage
      - file: book/reference/notation
      - file: book/reference/paper-map
      - file: book/reference/data
      - file: book/reference/bibliography
      - file: book/reference/troubleshooting
      - file: book/reference/contributing
      - file: book/reference/changelog
