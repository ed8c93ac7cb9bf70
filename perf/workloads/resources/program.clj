;; The Clojure workload. (run seed) gives a text that depends on all of its results.
(ns workloads.program
  (:require [clojure.string :as string]))

(defn numbers [seed bound]
  (->> (iterate #(mod (+ (* % 1103515245) 12345) 2147483648) seed)
       (map #(mod (bit-shift-right % 8) bound))))

(defn neighbours [[x y]]
  (for [dx [-1 0 1] dy [-1 0 1] :when (not= 0 dx dy)]
    [(+ x dx) (+ y dy)]))

(defn life-step [cells]
  (set (for [[cell n] (frequencies (mapcat neighbours cells))
             :when (or (= n 3) (and (= n 2) (cells cell)))]
         cell)))

(defn life [seed]
  (let [cells (set (map vec (take 150 (partition 2 (numbers seed 20)))))]
    (sort (nth (iterate life-step cells) 10))))

(defrecord Event [kind account amount])

(defmulti apply-event (fn [_ event] (:kind event)))
(defmethod apply-event :deposit [ledger {:keys [account amount]}]
  (update-in ledger [account :balance] (fnil + 0) amount))
(defmethod apply-event :interest [ledger {:keys [account]}]
  (update-in ledger [account :balance] (fnil * 0) 21/20))
(defmethod apply-event :note [ledger {:keys [account amount]}]
  (update-in ledger [account :notes] (fnil conj []) amount))

(defn ledger [seed]
  (->> (partition 3 (numbers seed 999))
       (take 2000)
       (map (fn [[kind account amount]] (->Event ([:deposit :interest :note] (mod kind 3)) (mod account 97) amount)))
       (reduce apply-event (sorted-map))))

(defn common-words [seed]
  (->> (into [] (comp (take 3000) (filter odd?) (map #(str "w" %))) (numbers seed 400))
       (string/join " ")
       (re-seq #"\w+")
       frequencies
       (sort-by (juxt (comp - val) key))
       (take 10)))

(defn run [seed]
  (pr-str [(life seed) (ledger seed) (common-words seed)]))
