# The decks that `make slides` builds. Their format is in book/teaching/instructors.md.

imports: |
  import matplotlib.pyplot as plt
  import numpy as np
  import pandas as pd
  import seaborn as sns
  from scipy import stats
  from sklearn.dummy import DummyClassifier
  from sklearn.linear_model import LogisticRegression
  from sklearn.naive_bayes import GaussianNB
  from sklearn.neighbors import KNeighborsClassifier
  from sklearn.svm import SVC
  from sklearn.tree import DecisionTreeClassifier

  from vrsel import BlockedCV, FoldErrors, compare, estimates, evaluate, plots, simulators, studies

  np.random.seed(0)  # seaborn draws its jitter from the global stream
  plots.style()
  plt.rcParams["figure.figsize"] = 8, 3.3

decks:
  class:
    title: Choosing a classifier when cross-validation is noisy
    class_slides_only: true
    lectures:
      - title: Is the smallest error the best choice?
        minutes: 90
        topics: [install, noise, partitioning, variance, criterion, regret, interval, guide]
        aims:
          - explain why cross-validation can choose the wrong classifier
          - apply the paper's penalty for unstable candidates
          - judge a selection rule by its regret
          - report a winner's score with a confidence interval
        homework: assignment 3, and the quiz of Part I.
  week-1:
    title: Week 1. How noisy is cross-validation?
    lectures:
      - title: The smallest error can be the wrong choice
        minutes: 45
        topics: [install, noise]
        aims:
          - show that the winner depends on the shuffle and on the sample
          - measure the cost of a wrong choice
          - explain why the winner's estimate is too low
        homework: read the chapters on partitioning and on variance.
      - title: Six splits, and their variance
        minutes: 45
        topics: [partitioning, variance]
        aims:
          - build the blocked 3×2 design
          - explain why its six fold errors are correlated
          - say when the paper's variance estimate is too small
        homework: assignments 1 and 2.
  week-2:
    title: Week 2. What does the paper propose, and does it pick better?
    lectures:
      - title: A penalty for unstable candidates
        minutes: 45
        topics: [criterion, theory]
        aims:
          - compute the criterion by hand
          - find the λ at which the winner changes
          - say what consistency does and does not guarantee
        homework: read the chapters on Data 2 and on regret.
      - title: Does the penalty pick better classifiers?
        minutes: 45
        topics: [data2, regret]
        aims:
          - tell a count of wins from regret
          - read a paired difference with its Monte Carlo error
          - judge a rule on data sets that did not shape it
        homework: assignment 3, and the quiz of Part I.
  week-3:
    title: Week 3. Can the paper be reproduced?
    lectures:
      - title: Repeating an experiment with missing settings
        minutes: 45
        topics: [readings, data1]
        aims:
          - list the settings that a replication needs
          - declare a grid of settings before running it
          - say whether two simulated counts agree
        homework: read the chapter on λ, and the scorecard.
      - title: What the replication shows
        minutes: 45
        topics: [lambda, scorecard]
        aims:
          - predict what a very large λ chooses
          - explain why the best of many λ is overrated
          - separate a reproduced number from a supported claim
        homework: assignment 4, and the quiz of Part II.
  week-4:
    title: Week 4. How sure is a choice?
    lectures:
      - title: Which candidates could be the best?
        minutes: 45
        topics: [testing, contenders]
        aims:
          - test two candidates that were named in advance
          - explain why a test against the winner rejects too often
          - read a list of contenders
        homework: read the chapter on the winner's interval.
      - title: What score should you report?
        minutes: 45
        topics: [interval]
        aims:
          - name the two biases of the winner's score
          - score one bootstrap resample by hand
          - interpret a confidence interval and its coverage
        homework: assignment 6.
  week-5:
    title: Week 5. What else can the same fits give?
    lectures:
      - title: Combine the candidates
        minutes: 45
        topics: [committee]
        aims:
          - explain when an average of classifiers beats its members
          - say why weights need held-out predictions
          - decide between one model and a committee
        homework: read the chapters on costs and on racing.
      - title: Costly mistakes and slow fits
        minutes: 45
        topics: [costs, racing]
        aims:
          - choose a metric for a rare class
          - turn two costs into a threshold
          - say when a race saves fits, and when it misleads
        homework: the quiz of Part IV.
  week-6:
    title: Week 6. What should one do?
    lectures:
      - title: Which method to use
        minutes: 45
        topics: [guide]
        aims:
          - match a method to a question
          - say what matters more than the selection rule
          - find the faults in a reported result
        homework: read the chapter on your own data, and bring a table of your own.
      - title: From a table to a report
        minutes: 45
        topics: [own-data]
        aims:
          - find and remove a leak
          - keep related rows on one side of a split
          - write a result that a reviewer can check
        homework: assignment 5, the project.
